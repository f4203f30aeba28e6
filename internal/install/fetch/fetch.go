// Package fetch brings a module package from a git or Mercurial repository, a web server, an OCI registry, S3 or GCS into a folder.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	getter "github.com/hashicorp/go-getter/v2"
	"golang.org/x/net/html"

	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/install/modsource"
	"github.com/loam/loam/internal/install/oci"
	"github.com/loam/loam/internal/install/registry"
	"github.com/loam/loam/internal/install/web"
	"github.com/loam/loam/internal/sys/environ"
)

// maxReferrals bounds a chain of pages that each name another source.
const maxReferrals = 10

// Job is the fetching of one package.
type Job struct {
	Web  *web.Client
	Auth web.Auth // for plain HTTP sources
	OCI  *oci.Client
	Env  environ.Env
	// Added holds those of the variables that the process lacks. See [environ.Lend].
	Added map[string]string
	// Scratch is an empty folder that the job may fill. The caller removes it.
	Scratch  string
	Progress func(done, total int64)
	// Revision, if set, is fetched in place of the branch or tag that the source names.
	Revision string
}

// Package is a fetched package.
type Package struct {
	Dir string
	// InPlace says that Dir is the user's own folder, not one under Scratch.
	InPlace bool
	// Revision is its commit or its manifest's digest, if its source has such a thing.
	Revision string
	// ReferredRef is set if a server has named the repository. It is the ref that the server asked for, whichever was fetched.
	ReferredRef string
}

// Run fetches a remote source's package. It leaves the source's Subdir to the caller.
func (j Job) Run(ctx context.Context, source modsource.Source) (Package, error) {
	return j.run(ctx, source, 0)
}

func (j Job) run(ctx context.Context, source modsource.Source, referrals int) (pkg Package, err error) {
	pkg = Package{Dir: filepath.Join(j.Scratch, "package")}
	if source.Method == "git" {
		pkg.Revision, err = j.git(ctx, source.URL, pkg.Dir)
		return pkg, err
	}
	u, err := url.Parse(source.URL)
	if err != nil {
		return Package{}, errors.Unwrap(err)
	}
	if source.Method == "hg" {
		pkg.Revision, err = j.mercurial(ctx, u, pkg.Dir)
		return pkg, err
	}
	format, checksum := cmp.Or(takeParameter(u, "archive"), disk.ArchiveFormat(u.Path)), takeParameter(u, "checksum")
	isArchive := format != "" && format != "false"
	if checksum != "" && !isArchive {
		return pkg, errors.New("only an archive can have a checksum")
	}
	archive := filepath.Join(j.Scratch, "archive")
	switch source.Method {
	case "file":
		archive = localPath(u)
		if !isArchive {
			if !disk.IsDir(archive) {
				return pkg, fmt.Errorf("there is no folder %s", archive)
			}
			return Package{Dir: archive, InPlace: true}, nil
		}
	case "http":
		if !isArchive {
			return j.follow(ctx, u, referrals)
		}
		err = j.Web.Download(ctx, u.String(), j.Auth, archive, j.Progress)
	case "oci":
		format = "zip"
		pkg.Revision, err = j.pull(ctx, u, archive)
	case "s3", "gcs":
		var store bucket
		var key string
		if store, key, err = j.openBucket(ctx, source.Method, u); err != nil {
			return pkg, err
		}
		if !isArchive {
			return pkg, j.copyPrefix(ctx, store, key, pkg.Dir)
		}
		err = j.Web.Download(ctx, store.objectURL(key), store.sign, archive, j.Progress)
	default:
		err = fmt.Errorf("loam cannot fetch modules by %s", source.Method)
	}
	if err == nil && checksum != "" {
		err = verify(ctx, archive, checksum)
	}
	if err != nil {
		return pkg, err
	}
	return pkg, disk.Unpack(format, archive, pkg.Dir, 0) // archive_file hashes modes, so they must be what the peers make them
}

// takeParameter removes a parameter from the query. It leaves the rest as written, since they may be signed.
func takeParameter(u *url.URL, name string) string {
	value := u.Query().Get(name)
	var kept []string
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if !strings.HasPrefix(pair+"=", name+"=") {
			kept = append(kept, pair)
		}
	}
	u.RawQuery = strings.Join(kept, "&")
	return value
}

func localPath(u *url.URL) string {
	if runtime.GOOS == "windows" {
		return filepath.FromSlash(strings.TrimPrefix(u.Host+u.Path, "/"))
	}
	return u.Path
}

func verify(ctx context.Context, archive, checksum string) error {
	if strings.HasPrefix(checksum, "file:") {
		return errors.New("loam does not read checksums from a file; write the checksum itself, as in sha256:…")
	}
	want, err := new(getter.Client).GetChecksum(ctx, &getter.Request{Src: "archive?checksum=" + url.QueryEscape(checksum)})
	if err != nil {
		return err
	}
	err = want.Checksum(archive)
	if mismatch, ok := errors.AsType[*getter.ChecksumError](err); ok {
		return fmt.Errorf("the archive's checksum is %x, not %x", mismatch.Actual, mismatch.Expected)
	}
	return err
}

// follow asks a web page where the package is, and fetches it from there.
func (j Job) follow(ctx context.Context, u *url.URL, referrals int) (Package, error) {
	if referrals == maxReferrals {
		return Package{}, errors.New("too many pages refer to one another")
	}
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&terraform-get=1", "&")
	doc, err := j.Web.Get(ctx, u.String(), j.Auth)
	if err != nil {
		return Package{}, err
	}
	location := cmp.Or(doc.Header.Get("X-Terraform-Get"), metaLocation(doc.Body))
	if location == "" {
		return Package{}, fmt.Errorf("%s names no module source; if it is an archive, add ?archive=zip or the like", web.Display(u))
	}
	if location, err = registry.ResolveLocation(doc.URL, location); err != nil {
		return Package{}, err
	}
	source, err := Referred(location)
	if err != nil {
		return Package{}, err
	}
	pkg, err := j.run(ctx, source, referrals+1)
	if err != nil {
		return Package{}, err
	}
	if pkg.Revision != "" {
		pkg.ReferredRef = cmp.Or(pkg.ReferredRef, source.Ref())
	}
	subdir, err := pkg.Find(source.Subdir)
	return Package{Dir: filepath.Join(pkg.Dir, subdir), Revision: pkg.Revision, ReferredRef: pkg.ReferredRef}, err
}

// Referred reads a source address that a server gave, which may not name a folder of this machine.
func Referred(location string) (modsource.Source, error) {
	source, err := modsource.ParseRemote(location)
	if err != nil {
		return source, fmt.Errorf("the server gave a source address that cannot be used: %w", err)
	}
	if source.Method == "file" {
		return source, errors.New("the server gave a local path as the package's address")
	}
	return source, nil
}

func metaLocation(page []byte) string {
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		if token := tokens.Token(); token.Data == "meta" {
			attributes := map[string]string{}
			for _, attribute := range token.Attr {
				attributes[attribute.Key] = attribute.Val
			}
			if attributes["name"] == "terraform-get" {
				return attributes["content"]
			}
		}
	}
	return ""
}

// Find returns the one folder of the package that a source's Subdir names, relative to the package.
func (p Package) Find(subdir string) (string, error) {
	if subdir = path.Clean(subdir); disk.IsDir(filepath.Join(p.Dir, subdir)) {
		return subdir, nil
	}
	matches, err := fs.Glob(os.DirFS(p.Dir), subdir)
	matches = slices.DeleteFunc(matches, func(match string) bool { return !disk.IsDir(filepath.Join(p.Dir, match)) })
	if err != nil || len(matches) == 0 {
		return "", fmt.Errorf("the package has no folder %q", subdir)
	}
	if len(matches) > 1 {
		return "", fmt.Errorf("%q matches several folders in the package: %q", subdir, matches)
	}
	return matches[0], nil
}
