// Package origin finds provider packages: in folders, network mirrors and registries.
// It says what is on offer and who vouches for it; the caller decides what to trust.
package origin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/loam/loam/address"
)

// ErrNotFound means that an origin lacks a provider, version or platform, so the next may be asked.
var ErrNotFound = errors.New("not found")

// Origin is a place that has providers. It is safe for concurrent use.
type Origin interface {
	// Versions lists a provider's releases, with any warnings that the origin has about it.
	Versions(ctx context.Context, provider address.Provider) (versions []*version.Version, warnings []string, err error)
	Offer(ctx context.Context, release Release) (Offer, error)
	fmt.Stringer
}

// Release is one version of a provider, built for one platform, such as "linux_amd64".
type Release struct {
	Provider address.Provider
	Version  *version.Version
	Platform string
}

// ZipName returns the name of the release's file in a packed mirror.
func (r Release) ZipName() string {
	return fmt.Sprintf("terraform-provider-%s_%s_%s.zip", r.Provider.Type, r.Version, r.Platform)
}

// ParseZipName undoes [Release.ZipName].
func ParseZipName(provider address.Provider, name string) (v, platform string, ok bool) {
	rest, named := strings.CutPrefix(name, "terraform-provider-"+provider.Type+"_")
	rest, zipped := strings.CutSuffix(rest, ".zip")
	v, platform, ok = strings.Cut(rest, "_")
	return v, platform, named && zipped && ok
}

// Offer says how to get a release. Exactly one of Dir, Zip and Download is set.
type Offer struct {
	Dir      string
	Zip      string
	Download func(ctx context.Context, path string, progress func(done, total int64)) error
	// Hashes are what the origin says of this package. If there are any, it must match one.
	Hashes []string
	// Attest, if set, must succeed before the package is used. It may run during the download.
	Attest func(ctx context.Context) (Attestation, error)
}

// Attestation is an origin's word for a release.
type Attestation struct {
	// Hashes cover every platform, and belong in the lock file.
	Hashes []string
	// KeyID names the key that signed them. It is empty if none did.
	KeyID   string
	Warning string
}

// parseVersion takes only the full spelling, the one that paths and URLs are built from.
func parseVersion(text string) (*version.Version, bool) {
	v, err := version.NewSemver(text)
	return v, err == nil && v.String() == text && len(v.Segments64()) == 3
}
