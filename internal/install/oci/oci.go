// Package oci reads provider and module packages from OCI registries, in the layouts that OpenTofu documents.
package oci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	spec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/loam/loam/internal/install/cliconfig"
	"github.com/loam/loam/internal/install/disk"
	"github.com/loam/loam/internal/install/web"
	"github.com/loam/loam/internal/sys/environ"
	"github.com/loam/loam/internal/sys/memo"
)

// The types of artifact.
const (
	Module         = "application/vnd.opentofu.modulepkg"
	Provider       = "application/vnd.opentofu.provider"
	ProviderTarget = "application/vnd.opentofu.provider-target"
)

// Client signs in to each repository once. It is safe for concurrent use.
type Client struct {
	Web    *web.Client
	Config cliconfig.OCI
	// Added holds the variables that a credential helper gets beside the process's own.
	Added map[string]string

	opened memo.Map[string, Repository]
}

// Repository is one of a registry's, over HTTPS.
type Repository struct{ remote *remote.Repository }

// Open takes an address of the form HOST/PATH. It makes no request.
func (c *Client) Open(address string) (Repository, error) {
	return c.opened.Do(address, func() (Repository, error) {
		opened, err := remote.NewRepository(address)
		if err != nil || opened.Reference.Reference != "" {
			return Repository{}, fmt.Errorf("%q is not the address of an OCI repository: a host and a path in lower case, with no tag", address)
		}
		client, err := c.Web.Plain()
		if err != nil {
			return Repository{}, err
		}
		client.Transport = retry.NewTransport(client.Transport)
		login := func(ctx context.Context, _ string) (auth.Credential, error) {
			return environ.Lend(environ.Local{Added: c.Added}, func() (auth.Credential, error) { return credentialFor(ctx, c.Config, address) })
		}
		opened.Client = &auth.Client{Client: client, Cache: auth.NewCache(), Credential: login}
		return Repository{opened}, nil
	})
}

// IsNotFound reports whether a registry lacks a repository, a tag or a digest.
func IsNotFound(err error) bool {
	answer, _ := errors.AsType[*errcode.ErrorResponse](err)
	return errors.Is(err, errdef.ErrNotFound) || answer != nil && answer.StatusCode == http.StatusNotFound
}

// Tags returns them all.
func (r Repository) Tags(ctx context.Context) (all []string, _ error) {
	err := r.remote.Tags(ctx, "", func(page []string) error { all = append(all, page...); return nil })
	return all, err
}

// Manifest is that of an index, which lists others, or of an image, which has layers.
type Manifest struct {
	ArtifactType      string
	Manifests, Layers []spec.Descriptor
	Digest            string `json:"-"`
}

const largestManifest = 4 << 20

// Manifest reads what a tag or a digest names, and refuses any other type of artifact.
func (r Repository) Manifest(ctx context.Context, reference, artifactType string) (found Manifest, _ error) {
	described, body, err := r.remote.FetchReference(ctx, reference)
	if err != nil {
		return found, err
	}
	defer body.Close()
	if described.Size > largestManifest {
		return found, fmt.Errorf("the manifest of %s is larger than %d MiB", reference, largestManifest>>20)
	}
	text, err := content.ReadAll(body, described) // which checks its digest
	if err == nil {
		err = json.Unmarshal(text, &found)
	}
	if err == nil && found.ArtifactType != artifactType {
		err = fmt.Errorf("its artifactType is %q, and not %q", found.ArtifactType, artifactType)
	}
	if err != nil {
		return found, fmt.Errorf("the manifest of %s: %w", reference, err)
	}
	found.Digest = described.Digest.String()
	return found, nil
}

// Zip returns the layer that holds an image's package.
func (m Manifest) Zip() (spec.Descriptor, error) {
	var zips []spec.Descriptor
	for _, layer := range m.Layers {
		if layer.MediaType == "archive/zip" {
			zips = append(zips, layer)
		}
	}
	switch {
	case len(zips) != 1:
		return spec.Descriptor{}, fmt.Errorf("the manifest has %d layers of the type archive/zip, and must have one", len(zips))
	case zips[0].Size > disk.MaxBytes:
		return spec.Descriptor{}, fmt.Errorf("the package is larger than %d GiB", disk.MaxBytes>>30)
	}
	return zips[0], zips[0].Digest.Validate()
}

// Download writes a layer to a file and checks its digest, starting again if the transfer is cut.
// After an error the file is not to be used.
func (r Repository) Download(ctx context.Context, layer spec.Descriptor, path string, progress func(done, total int64)) (err error) {
	for range 3 {
		var body io.ReadCloser
		if body, err = r.remote.Fetch(ctx, layer); err != nil {
			return err
		}
		checked := content.NewVerifyReader(body, layer)
		if err = web.Save(checked, layer.Size, path, progress); err == nil {
			err = checked.Verify()
		}
		_ = body.Close()
		if _, ofTheDisk := errors.AsType[*os.PathError](err); err == nil || ofTheDisk || errors.Is(err, content.ErrMismatchedDigest) {
			break
		}
	}
	return err
}
