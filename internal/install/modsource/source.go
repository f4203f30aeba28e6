// Package modsource reads the source address of a module call. It touches no disk or network.
package modsource

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"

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
	if s.Kind == Remote {
		helper, rest := SplitHelper(s.URL)
		u := ParseAddress(rest)
		if u.User != nil && u.Scheme != "ssh" {
			u.User = url.User("redacted") // a token often stands as the user's name
		}
		query := u.Query()
		for name := range query {
			if !s.isPublicParameter(name) {
				query.Set(name, "redacted")
				u.RawQuery = query.Encode()
			}
		}
		s.URL = helper + u.String()
	}
	return s.String()
}

// HidesParameters reports whether [Source.Redacted] leaves out the value of some parameter.
func (s Source) HidesParameters() bool {
	for name := range s.query() {
		if !s.isPublicParameter(name) {
			return true
		}
	}
	return false
}

// Ref returns the branch, tag or revision that a repository's address names, or else its default.
func (s Source) Ref() string {
	query := s.query()
	if s.Method == "oci" {
		return cmp.Or(query.Get("tag"), query.Get("digest"), "latest")
	}
	return cmp.Or(query.Get("ref"), query.Get("rev"), "HEAD")
}

func (s Source) query() url.Values {
	_, rest := SplitHelper(s.URL)
	return ParseAddress(rest).Query()
}

// isPublicParameter reports whether a parameter of the query is known to hold no secret. The module lock
// compares only these, so they must include all by which loam itself chooses a revision.
func (s Source) isPublicParameter(name string) bool {
	switch name {
	case "ref", "rev", "depth", "archive":
		return true
	case "tag", "digest":
		return s.Method == "oci"
	default:
		return false
	}
}

// ParseAddress reads a Remote source's URL. One of git's other forms is opaque, but for its query.
func ParseAddress(text string) *url.URL {
	if u, err := url.Parse(text); err == nil && strings.HasPrefix(text[len(u.Scheme):], "://") {
		return u
	}
	place, query, _ := strings.Cut(text, "?")
	return &url.URL{Opaque: place, RawQuery: query}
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
