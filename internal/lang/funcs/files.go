package funcs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func fileBuiltins(o Options) []builtin {
	all := []builtin{
		define("abspath", "Makes a path absolute.", stringToString("path", infallible(func(name string) string {
			return filepath.ToSlash(o.absolute(name))
		}))),
		define("file", "Reads a UTF-8 text file.", stringToString("path", o.readText)),
		define("filebase64", "Reads any file, as Base64.", stringToString("path", func(name string) (string, error) {
			content, err := o.read(name)
			return base64Encode(content), err
		})),
		define("fileexists", "Reports whether a file exists.", returning(cty.Bool, o.fileExists, param("path", cty.String))),
		define("fileset", "Lists the files under a folder that match a pattern.",
			returning(cty.Set(cty.String), o.fileSet, stringParams("path", "pattern")...)),
		define("pathexpand", "Replaces a leading ~ with the home folder.", stringToString("path", o.expandHome)),
	}
	for _, d := range digests() {
		all = append(all, define("file"+d.name, "Gives the "+d.title+" of a file.",
			stringToString("path", func(name string) (string, error) { return o.hashFile(name, d) })))
	}
	return all
}

func (o Options) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(o.Dir, name)
}

func (o Options) expandHome(name string) (string, error) {
	rest, found := strings.CutPrefix(name, "~")
	switch {
	case !found:
		return name, nil
	case rest != "" && rest[0] != '/' && rest[0] != '\\':
		return "", refuse(0, "cannot expand another user's home folder")
	case o.Home == "":
		return "", refuse(0, "the home folder is not known")
	}
	return filepath.Join(o.Home, rest), nil
}

// locate returns the path to open for a name. A leading .. is left for the
// system to resolve, since Dir may have been reached through a symbolic link.
func (o Options) locate(name string) (string, error) {
	name, err := o.expandHome(name)
	if name = filepath.Clean(name); filepath.IsAbs(name) || o.Dir == "" {
		return name, err
	}
	return o.Dir + string(filepath.Separator) + name, err
}

func fileError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return function.NewArgErrorf(0, "there is no file at %q; a function can read only files that exist before the run starts", name)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return function.NewArgErrorf(0, "cannot read %q: %s", name, err)
}

// read returns a file's exact bytes. A byte order mark stays, as it does for
// the peers: the content goes into arguments, which must not change.
func (o Options) read(name string) (string, error) {
	location, err := o.locate(name)
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(location)
	if err != nil {
		return "", fileError(name, err)
	}
	return string(content), nil
}

func (o Options) readText(name string) (string, error) {
	content, err := o.read(name)
	if err == nil && !utf8.ValidString(content) {
		return "", refuse(0, "the file is not UTF-8 text; filebase64 and the file hash functions take any bytes")
	}
	return content, err
}

func (o Options) hashFile(name string, d digest) (string, error) {
	location, err := o.locate(name)
	if err != nil {
		return "", err
	}
	file, err := os.Open(location)
	if err != nil {
		return "", fileError(name, err)
	}
	sum, err := d.of(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", fileError(name, err)
	}
	return sum, nil
}

func (o Options) fileExists(args []cty.Value) (cty.Value, error) {
	location, err := o.locate(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	info, err := os.Stat(location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return cty.False, nil
	case err != nil:
		return cty.NilVal, fileError(args[0].AsString(), err)
	case !info.Mode().IsRegular():
		return cty.NilVal, refuse(0, "the path leads to a folder or a device, not to a regular file")
	}
	return cty.True, nil
}

func (o Options) fileSet(args []cty.Value) (cty.Value, error) {
	folder := filepath.ToSlash(args[0].AsString())
	// The folder counts as part of the pattern, as it does for the peers, but the working folder's own name does not.
	if inside, err := filepath.Rel(o.Dir, folder); err == nil && filepath.IsLocal(inside) {
		folder = filepath.ToSlash(inside)
	}
	base, pattern := doublestar.SplitPattern(path.Join(folder, args[1].AsString()))
	root := o.absolute(filepath.FromSlash(base))
	matches, err := doublestar.Glob(os.DirFS(root), pattern)
	if err != nil {
		return cty.NilVal, refuse(1, "is not a valid pattern")
	}
	names := cty.NewValueSet(cty.String)
	for _, match := range matches {
		location := filepath.Join(root, match)
		info, err := os.Stat(location)
		if err != nil {
			return cty.NilVal, fileError(path.Join(base, match), err)
		}
		if !info.Mode().IsRegular() {
			continue
		}
		name, err := filepath.Rel(o.absolute(folder), location)
		if err != nil {
			return cty.NilVal, err
		}
		names.Add(cty.StringVal(filepath.ToSlash(name)))
	}
	return cty.SetValFromValueSet(names), nil
}

// OnlyReadsFiles reports whether name is a built-in function whose result depends on its arguments and on files alone.
func OnlyReadsFiles(name string) bool {
	return slices.ContainsFunc(fileFunctions(), func(b builtin) bool { return b.name == Unqualified(name) })
}

var fileFunctions = sync.OnceValue(func() []builtin { return fileBuiltins(Options{}) })
