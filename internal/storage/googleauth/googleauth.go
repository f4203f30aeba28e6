// Package googleauth signs in to Google Cloud in the ways that the gcs backend and the gcp_kms key provider share.
package googleauth

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"golang.org/x/oauth2"
	"google.golang.org/api/impersonate"
	"google.golang.org/api/option"

	"github.com/loam/loam/internal/sys/environ"
)

// Identity says who makes the requests. In its zero value, the library finds the application's default credentials.
type Identity struct {
	AccessToken string
	// Credentials is a key in JSON, or the path of one.
	Credentials string
	// Anonymous is for an emulator. It counts only if neither of those is set.
	Anonymous   bool
	Impersonate string
	Delegates   []string
	Universe    string
}

// Contents returns the file that an argument names, or else the argument itself.
func Contents(given string, around environ.Local) []byte {
	if text, err := os.ReadFile(around.Path(given)); err == nil {
		return text
	}
	return []byte(given)
}

// typeOf returns the kind of a key in JSON, or "" if the text is none.
func typeOf(key []byte) string {
	var file struct{ Type string }
	_ = json.Unmarshal(key, &file)
	return file.Type
}

// Options returns those of a client whose tokens have this scope. The context is kept, for renewing them.
func (i Identity) Options(ctx context.Context, around environ.Local, scope string) ([]option.ClientOption, error) {
	options := []option.ClientOption{option.WithTelemetryDisabled()}
	if i.Universe != "" {
		options = append(options, option.WithUniverseDomain(i.Universe))
	}
	ownScope := scope
	if i.Impersonate != "" {
		ownScope = "https://www.googleapis.com/auth/cloud-platform" // which the service that impersonates asks for
	}
	who := i.federated(around, ownScope)
	switch {
	case who != nil:
	case i.AccessToken != "":
		who = option.WithTokenSource(oauth2.StaticTokenSource(&oauth2.Token{AccessToken: i.AccessToken}))
	case i.Credentials != "":
		text := Contents(i.Credentials, around)
		if typeOf(text) == "" {
			return nil, errors.New("credentials is neither a key in JSON, nor the path of one that can be read")
		}
		who = option.WithAuthCredentialsJSON(option.CredentialsType(typeOf(text)), text)
	case i.Anonymous:
		who = option.WithoutAuthentication()
	}
	base := options
	if who != nil {
		base = append([]option.ClientOption{who}, options...)
	}
	if i.Impersonate == "" {
		return append(base, option.WithScopes(scope)), nil
	}
	tokens, err := impersonate.CredentialsTokenSource(ctx, impersonate.CredentialsConfig{
		TargetPrincipal: i.Impersonate, Delegates: i.Delegates, Scopes: []string{scope},
	}, base...)
	return append(options, option.WithTokenSource(tokens)), err
}
