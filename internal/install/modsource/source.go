// Package modsource reads the source address of a module call. It touches no disk or network.
package modsource

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	getter "github.com/hashicorp/go-getter/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	svchost "github.com/hashicorp/terraform-svchost"

	"github.com/loam/loam/address"
)

// Kind is the sort of place that a source names.
type Kind int

// The kinds of source. Only a Registry source has versions.
const (
	Local Kind = iota + 1
	Registry
	Remote
)

// Source is a source address with its shorthands spelled out.
type Source struct {
	Kind Kind
	// Path is a Local source's clean path, which starts with "./" or "../".
	Path string
	// Module is a Registry source's package.
	Module tfaddr.ModulePackage
	// Method is how a Remote source is fetched: "git", "http", "s3", "gcs" or "file", among others.
	Method string
	// URL is where from, with its query.
	URL string
	// Subdir is the module's folder within the package. It may hold a "*".
	Subdir string

	forced string // the "git" of "git::"
}

// Parse reads a source address.
func Parse(text string) (Source, error) {
	if slashed := strings.ReplaceAll(text, `\`, "/"); strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../") {
		clean := path.Clean(slashed)
		if clean == ".." {
			clean = "../"
		} else if !strings.HasPrefix(clean, "../") {
			clean = "./" + clean
		}
		return Source{Kind: Local, Path: clean}, nil
	}
	if module, err := tfaddr.ParseModuleSource(text); err == nil {
		if pkg, _ := getter.SourceDirSubdir(text); strings.Count(pkg, "/") == 2 {
			module.Package.Host = svchost.Hostname(address.DefaultRegistry)
		}
		return Source{Kind: Registry, Module: module.Package, Subdir: module.Subdir}, nil
	}
	return ParseRemote(text)
}

// ParseRemote reads an address that must name a package directly, as a registry's answer does.
func ParseRemote(text string) (Source, error) {
	source := Source{Kind: Remote}
	if forced, rest, ok := strings.Cut(text, "::"); ok && !strings.ContainsAny(forced, "/:[@") {
		source.forced, text = forced, rest
	}
	text, source.Subdir = getter.SourceDirSubdir(text)
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.Opaque != "" || filepath.IsAbs(text) {
		if text, err = source.expand(text); err != nil {
			return Source{}, err
		}
		if u, err = url.Parse(text); err != nil {
			return Source{}, fmt.Errorf("it is not a valid URL: %w", errors.Unwrap(err))
		}
	}
	source.URL = text
	if source.Subdir != "" {
		if source.Subdir = path.Clean(strings.TrimLeft(source.Subdir, "/")); !filepath.IsLocal(source.Subdir) {
			return Source{}, fmt.Errorf("the folder %q lies outside the package", source.Subdir)
		}
	}
	if source.Method = source.forced; source.Method == "" {
		source.Method = u.Scheme
	}
	switch source.Method {
	case "https":
		source.Method = "http"
	case "git", "http", "s3", "gcs", "file":
	case "hg", "oci": // loam cannot fetch these, but can use what a peer installed
	default:
		return Source{}, fmt.Errorf("loam cannot fetch modules by %q; it supports registries, git, http, https, s3, gcs and local folders", source.Method)
	}
	return source, nil
}

var (
	scpLike = regexp.MustCompile(`^([\w.][\w.-]*)@(\w[\w.-]*):/?(.+)$`)
	s3Host  = regexp.MustCompile(`^(?:(.+)\.)?(s3(?:[.-][a-z0-9-]+)?)\.amazonaws\.com$`)
)

// expand turns a shorthand into a URL, and notes the method and subfolder that it implies.
func (s *Source) expand(text string) (string, error) {
	place, query, hasQuery := strings.Cut(text, "?")
	if hasQuery {
		query = "?" + query
	}
	host, rest, _ := strings.Cut(place, "/")
	imply := func(method string) {
		if s.forced == "" {
			s.forced = method
		}
	}
	if m := scpLike.FindStringSubmatch(place); m != nil && (m[1] == "git" || s.forced == "git") {
		imply("git")
		if values, err := url.ParseQuery(strings.TrimPrefix(query, "?")); err == nil && hasQuery {
			query = "?" + values.Encode() // as the peers record it
		}
		return "ssh://" + m[1] + "@" + m[2] + "/" + m[3] + query, nil
	}
	if m := s3Host.FindStringSubmatch(host); m != nil && rest != "" {
		imply("s3")
		return "https://" + m[2] + ".amazonaws.com/" + strings.TrimPrefix(m[1]+"/"+rest, "/") + query, nil
	}
	switch {
	case host == "github.com" || host == "bitbucket.org":
		parts := strings.SplitN(rest, "/", 3)
		if len(parts) < 2 || parts[0] == "" || parts[1] == "" {
			return "", fmt.Errorf("the form is %s/OWNER/REPOSITORY", host)
		}
		if len(parts) == 3 {
			s.Subdir = path.Join(parts[2], s.Subdir)
		}
		imply("git")
		return "https://" + host + "/" + parts[0] + "/" + strings.TrimSuffix(parts[1], ".git") + ".git" + query, nil
	case host == "www.googleapis.com":
		imply("gcs")
		return "https://" + text, nil
	case filepath.IsAbs(place) || strings.HasPrefix(place, "/"):
		return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(place), "/")}).String() + query, nil
	}
	return "", errors.New(`it is not a registry address (NAMESPACE/NAME/SYSTEM) or a URL, and a local path must start with "./" or "../"`)
}

// Package returns the address without its subfolder. Sources with equal packages have the same files.
func (s Source) Package() string {
	s.Subdir = ""
	return s.String()
}

// String returns the address as modules.json records it.
func (s Source) String() string {
	switch s.Kind {
	case Local:
		return s.Path
	case Registry:
		return tfaddr.Module{Package: s.Module, Subdir: s.Subdir}.String()
	}
	text, query, hasQuery := strings.Cut(s.URL, "?")
	if s.Subdir != "" {
		text += "//" + s.Subdir
	}
	if hasQuery {
		text += "?" + query
	}
	if s.forced != "" {
		text = s.forced + "::" + text
	}
	return text
}

// Redacted returns the address without the secrets that a URL can hold.
func (s Source) Redacted() string {
	if u, err := url.Parse(s.URL); err == nil && s.Kind == Remote {
		if u.User != nil && u.Scheme != "ssh" {
			u.User = url.User("redacted") // a token often stands as the user's name
		}
		query := u.Query()
		for name := range query {
			if name != "ref" && name != "rev" && name != "depth" && name != "archive" {
				query.Set(name, "redacted")
				u.RawQuery = query.Encode()
			}
		}
		s.URL = u.String()
	}
	return s.String()
}

// Equal reports whether two sources name one module, whichever peer spelled them.
func (s Source) Equal(other Source) bool { return s.canonical() == other.canonical() }

func (s Source) canonical() Source {
	if s.Module.Host == address.TerraformRegistry {
		s.Module.Host = address.DefaultRegistry
	}
	if u, err := url.Parse(s.URL); err == nil {
		u.RawQuery = u.Query().Encode()
		s.URL = u.String()
	}
	s.forced, s.Subdir = "", path.Clean(s.Subdir)
	return s
}
