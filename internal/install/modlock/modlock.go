// Package modlock reads and writes loam.lock.hcl, which says just what each remote module call has installed.
package modlock

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/syntax"
	"github.com/loam/loam/internal/sys/textfile"
)

// Name is the file's, in a root's folder.
const Name = "loam.lock.hcl"

const format = 1

// Entry is what one call has installed.
type Entry struct {
	Source  string // without its secrets
	Version string // of a registry's module
	// Ref is what the source's server has named, where a parameter that Source hides may have chosen it.
	Ref      string
	Revision string // a commit, or an OCI manifest's digest
	Hash     string
}

// Lock holds the entries by the calls' names from the root down, as in "a.b".
type Lock map[string]Entry

// revisionForm is compiled on first use, since its long repetition would slow the start of every command.
var revisionForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^((sha\d+:)?[0-9a-f]{40,128})?$`) })

// Read returns nil if the folder has no such file.
func Read(dir string) (Lock, hcl.Diagnostics) {
	text, err := textfile.Read(filepath.Join(dir, Name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, diag.FromError("Cannot read loam.lock.hcl", err)
	}
	parsed, diags := syntax.ParseFile(Name, text)
	if diags.HasErrors() {
		return nil, diags
	}
	head := struct {
		Format int      `hcl:"format,optional"`
		Rest   hcl.Body `hcl:",remain"`
	}{Format: format}
	if diags = gohcl.DecodeBody(parsed.Body, nil, &head); diags.HasErrors() {
		return nil, diags
	}
	if head.Format != format {
		return nil, diag.Failure("Invalid loam.lock.hcl", "It has format %d, so a later release of loam wrote it.", head.Format)
	}
	return decode(head.Rest)
}

func decode(body hcl.Body) (Lock, hcl.Diagnostics) {
	var file struct {
		Modules []struct {
			Key      string    `hcl:"key,label"`
			Source   string    `hcl:"source"`
			Version  string    `hcl:"version,optional"`
			Ref      string    `hcl:"ref,optional"`
			Revision string    `hcl:"revision,optional"`
			Hash     string    `hcl:"hash"`
			Range    hcl.Range `hcl:",def_range"`
		} `hcl:"module,block"`
	}
	lock, diags := Lock{}, gohcl.DecodeBody(body, nil, &file)
	for _, m := range file.Modules {
		if _, twice := lock[m.Key]; twice {
			diags = append(diags, diag.Error(m.Range, "Invalid loam.lock.hcl", "There is another block for %q.", m.Key)...)
		}
		if m.Hash == "" {
			diags = append(diags, diag.Error(m.Range, "Invalid loam.lock.hcl", "The hash cannot be empty.")...)
		}
		if !revisionForm().MatchString(m.Revision) {
			diags = append(diags, diag.Error(m.Range, "Invalid loam.lock.hcl", "A revision is a whole commit id or digest.")...)
		}
		lock[m.Key] = Entry{m.Source, m.Version, m.Ref, m.Revision, m.Hash}
	}
	return lock, diags
}

// Text returns the file, whose bytes depend on nothing but the entries.
func (l Lock) Text() []byte {
	file := hclwrite.NewEmptyFile()
	file.Body().SetAttributeValue("format", cty.NumberIntVal(format))
	for _, key := range slices.Sorted(maps.Keys(l)) {
		file.Body().AppendNewline()
		body, e := file.Body().AppendNewBlock("module", []string{key}).Body(), l[key]
		for _, argument := range [][2]string{
			{"source", e.Source}, {"version", e.Version}, {"ref", e.Ref}, {"revision", e.Revision}, {"hash", e.Hash},
		} {
			if argument[1] != "" {
				body.SetAttributeValue(argument[0], cty.StringVal(argument[1]))
			}
		}
	}
	return append([]byte("# \"loam init\" keeps this file. Commit it.\n"), file.Bytes()...)
}

// Hash returns the "h1:" hash of a package's files, without git's own. A link counts as the path that it holds.
// In a checkout CRLF counts as LF, since the machine's settings choose between them.
func Hash(dir string, isCheckout bool) (string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return dirhash.Hash1(names, func(name string) (io.ReadCloser, error) {
		path := filepath.Join(dir, name)
		if target, err := os.Readlink(path); err == nil {
			return io.NopCloser(bytes.NewBufferString(filepath.ToSlash(target))), nil
		}
		if !isCheckout {
			return os.Open(path)
		}
		text, err := os.ReadFile(path)
		return io.NopCloser(bytes.NewReader(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))), err
	})
}
