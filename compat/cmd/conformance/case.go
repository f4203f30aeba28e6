package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// A testCase is a txtar file: a bash script, the files that it needs, and want.
type testCase struct {
	path, name   string
	source       string
	script, want string
	files        map[string]string
	peers        []string
}

var (
	peersLine     = regexp.MustCompile(`(?m)^# peers: (.*)$`)
	uuidPattern   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	numberPattern = regexp.MustCompile(`(id="|id: ")\d{15,19}"`)
)

func parse(source string) testCase {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	archive := txtar.Parse([]byte(source))
	c := testCase{source: source, script: string(archive.Comment), files: map[string]string{}, peers: []string{"tofu", "terraform"}}
	for _, file := range archive.Files {
		c.files[file.Name] = string(file.Data)
	}
	c.want = c.files["want"]
	delete(c.files, "want")
	if named := peersLine.FindStringSubmatch(c.script); named != nil {
		c.peers = strings.Fields(named[1])
	}
	return c
}

// withWant returns the case's file with another transcript.
func (c testCase) withWant(want string) string {
	const header = "-- want --\n"
	before, _, _ := strings.Cut(c.source, header)
	return before + header + want
}

// load reads the cases under folder whose names contain a pattern, or all of them if there is no pattern.
func load(folder string, patterns []string) ([]testCase, error) {
	var cases []testCase
	err := fs.WalkDir(os.DirFS(folder), ".", func(file string, _ fs.DirEntry, err error) error {
		name, isCase := strings.CutSuffix(file, ".txtar")
		wanted := len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return strings.Contains(name, p) })
		if err != nil || !isCase || !wanted {
			return err
		}
		path := filepath.Join(folder, file)
		source, err := os.ReadFile(path)
		c := parse(string(source))
		c.path, c.name = path, name
		cases = append(cases, c)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the cases in %s: %w", folder, err)
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(cases, func(c testCase) bool { return strings.Contains(c.name, pattern) }) {
			return nil, fmt.Errorf("no case matches %s", pattern)
		}
	}
	return cases, nil
}

// stabilise masks what differs from one run to the next.
func stabilise(transcript, folder string) string {
	transcript = strings.ReplaceAll(strings.ToValidUTF8(transcript, "\uFFFD"), folder, "<work>")
	transcript = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(transcript)
	transcript = uuidPattern.ReplaceAllString(transcript, "<uuid>")
	transcript = numberPattern.ReplaceAllString(transcript, `${1}<number>"`)
	return strings.TrimRight(transcript, "\n") + "\n"
}

// matches reports whether got is want, but that a failure with no place in want may have places in got.
func matches(got, want string) bool {
	for line := range strings.Lines(want) {
		var found bool
		if got, found = strings.CutPrefix(got, line); !found {
			return false
		}
		want = want[len(line):]
		if strings.HasSuffix(line, "exit 1\n") && !strings.HasPrefix(want, "error at") {
			for strings.HasPrefix(got, "error at ") {
				_, got, _ = strings.Cut(got, "\n")
			}
		}
	}
	return got == ""
}
