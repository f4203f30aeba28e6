package origin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install/disk"
)

// Folder is a filesystem mirror, packed or unpacked, by its absolute path.
type Folder string

func (f Folder) String() string { return string(f) }

// Versions implements [Origin].
func (f Folder) Versions(_ context.Context, provider address.Provider) ([]*version.Version, []string, error) {
	dir, err := f.find(provider)
	if err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	var versions []*version.Version
	for _, entry := range entries {
		name := entry.Name()
		if v, _, ok := ParseZipName(provider, name); ok {
			name = v
		} else if platforms, _ := os.ReadDir(filepath.Join(dir, name)); len(platforms) == 0 {
			continue
		}
		if v, ok := parseVersion(name); ok {
			versions = append(versions, v)
		}
	}
	if len(versions) == 0 {
		return nil, nil, ErrNotFound
	}
	return versions, nil, nil
}

// Offer implements [Origin].
func (f Folder) Offer(_ context.Context, release Release) (Offer, error) {
	dir, err := f.find(release.Provider)
	if err != nil {
		return Offer{}, err
	}
	if unpacked := filepath.Join(dir, release.Version.String(), release.Platform); disk.IsDir(unpacked) {
		return Offer{Dir: unpacked}, nil
	}
	packed := filepath.Join(dir, release.ZipName())
	if _, err := os.Stat(packed); err != nil {
		return Offer{}, ErrNotFound
	}
	return Offer{Zip: packed}, nil
}

// find returns the provider's folder. Addresses ignore letter case, and mirrors hold names like "DataDog".
func (f Folder) find(provider address.Provider) (string, error) {
	dir := string(f)
	for _, part := range []string{provider.Host, provider.Namespace, provider.Type} {
		if !disk.IsDir(filepath.Join(dir, part)) {
			entries, err := os.ReadDir(dir)
			if err != nil {
				return "", fmt.Errorf("cannot search the mirror: %w", err)
			}
			i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), part) })
			if i < 0 {
				return "", ErrNotFound
			}
			part = entries[i].Name()
		}
		dir = filepath.Join(dir, part)
	}
	return dir, nil
}
