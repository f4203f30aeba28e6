package legacy

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/loam/loam/internal/release"
)

// ListFile is the name of the file, in the root module's folder, that lists the legacy modules.
const ListFile = ".loam-legacy"

const listHeader = "# loam reads these modules as Terraform 0.11. Commit this file; \"loam upgrade\" empties it.\n"

// List is the text of a [ListFile]: one folder or remote source a line, and comments.
type List []byte

func entryOn(line string) string {
	if line, _, _ = strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #"); strings.TrimSpace(line) == "" {
		return ""
	}
	if line = strings.TrimSpace(line); strings.Contains(line, "//") {
		return line
	}
	return path.Clean(line)
}

// Names returns the set of modules on the list.
func (l List) Names() map[string]bool {
	names := map[string]bool{}
	for line := range strings.Lines(string(l)) {
		names[entryOn(line)] = true
	}
	delete(names, "")
	return names
}

// With returns the list with these modules at its end.
func (l List) With(names []string) List {
	text := string(l)
	if text == "" {
		text = listHeader
	}
	return List(strings.TrimSuffix(text, "\n") + "\n" + strings.Join(names, "\n") + "\n")
}

// Without returns the list less these modules.
func (l List) Without(names []string) (rest List) {
	for line := range strings.Lines(string(l)) {
		if !slices.Contains(names, entryOn(line)) {
			rest = append(rest, line...)
		}
	}
	return rest
}

// lastPatches holds the last patch release of each line from 0.1 to 0.11.
var lastPatches = [...]int{1: 1, 2, 7, 2, 3, 16, 13, 8, 11, 8, 15}

func admits(constraints version.Constraints, major, minor, lastPatch int) bool {
	for patch := range lastPatch + 1 {
		if constraints.Check(version.Must(version.NewVersion(fmt.Sprintf("%d.%d.%d", major, minor, patch)))) {
			return true
		}
	}
	return false
}

func admitsOld(constraints version.Constraints) bool {
	for minor := len(lastPatches) - 1; minor > 0; minor-- {
		if admits(constraints, 0, minor, lastPatches[minor]) {
			return true
		}
	}
	return false
}

func admitsOnlyOld(constraints version.Constraints) bool {
	const lastPatch, lastBeforeOne = 31, 15
	for minor := release.NewestMinor; minor >= 0; minor-- {
		if admits(constraints, 1, minor, lastPatch) || minor <= lastBeforeOne && minor >= len(lastPatches) && admits(constraints, 0, minor, lastPatch) {
			return false
		}
	}
	return admitsOld(constraints)
}

func (m *Module) requiredVersion() (all version.Constraints) {
	for _, top := range m.blocks {
		if required := top.body.find("required_version"); top.text == "terraform" && required != nil {
			constraints, _ := version.NewConstraint(required.value.text) // the module's decoder reports a mistake
			all = append(all, constraints...)
		}
	}
	return all
}

// NeedsOldRelease reports whether the module's required_version admits a release up to 0.11, and none later.
func (m *Module) NeedsOldRelease() bool { return admitsOnlyOld(m.requiredVersion()) }

var requiredVersion = regexp.MustCompile(`^"?\s*[=:]\s*"([^"]*)"`)

// MayNeedOldRelease is a quick search of the text, which spares a modern module a second parse.
func MayNeedOldRelease(files []File) bool {
	for _, file := range files {
		for _, after := range bytes.Split(file.Text, []byte("required_version"))[1:] {
			if found := requiredVersion.FindSubmatch(after); found != nil {
				text := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(found[1]))
				if constraints, err := version.NewConstraint(text); err == nil && admitsOnlyOld(constraints) {
					return true
				}
			}
		}
	}
	return false
}

// ReadsAsOld reports whether the files parse as 0.11, use nothing that it lacked, and allow it to run them.
// They may hold other mistakes. The function returns the files of a call's local source.
func (m *Module) ReadsAsOld(called func(source string) []File) bool {
	if m.foreign || len(m.files) == 0 || !admitsOld(m.requiredVersion()) {
		return false
	}
	for _, top := range m.blocks {
		if source := top.body.find("source"); top.text == "module" && source != nil && usesLaterArguments(top, source.value.text, called) {
			return false
		}
	}
	return true
}

// usesLaterArguments reports whether a call has a meta-argument of today. In 0.11 that could only set a variable
// of its name. Old remote modules often have a count or a depends_on, and if one has not, loading it says so.
func usesLaterArguments(call *entry, source string, called func(source string) []File) bool {
	return slices.ContainsFunc([]string{"count", "depends_on", "for_each", "lifecycle"}, func(name string) bool {
		switch {
		case call.body.find(escape).body.find(name) == nil:
			return false
		case !IsLocal(source):
			return name == "for_each" || name == "lifecycle"
		}
		child, _ := Translate(called(source))
		return child.variables[name] == 0
	})
}

// IsLocal reports whether a call's source is a path from its own module's folder.
func IsLocal(source string) bool {
	source = strings.ReplaceAll(source, `\`, "/")
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") || source == "." || source == ".."
}

var barePath = regexp.MustCompile(`^[\w-]+(/[\w.-]+)?/?$`)

// modernSource adds the "./" that 0.11 let a path go without, unless it could be a registry's address.
func modernSource(source string) string {
	if barePath.MatchString(source) {
		return "./" + source
	}
	return source
}

// WrittenSource returns a call's source to the letter, or "".
func (m *Module) WrittenSource(call string) string {
	if top := m.named["module."+call]; top != nil && top.body.find("source") != nil {
		return top.body.find("source").value.written.text
	}
	return ""
}
