package googleauth

import (
	"context"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"google.golang.org/api/option"

	"github.com/loam/loam/internal/sys/environ"
)

// federated returns the option for an external account, or nil for any other identity and for a mistake, which the client reports.
// Such an account runs a program or reads the environment for each token, long after it was made, so the root's variables are lent again.
func (i Identity) federated(around environ.Local, scope string) option.ClientOption {
	detect := &credentials.DetectOptions{Scopes: []string{scope}, UniverseDomain: i.Universe, DisableAsyncRefresh: true}
	var found *auth.Credentials
	var err error
	switch {
	case i.AccessToken != "" || i.Credentials == "" && i.Anonymous:
		return nil
	case i.Credentials != "":
		found, err = credentials.NewCredentialsFromJSON(credentials.ExternalAccount, Contents(i.Credentials, around), detect)
	default:
		found, err = credentials.DetectDefault(detect)
	}
	if err != nil || typeOf(found.JSON()) != string(credentials.ExternalAccount) {
		return nil
	}
	return option.WithAuthCredentials(auth.NewCredentials(&auth.CredentialsOptions{
		TokenProvider: auth.NewCachedTokenProvider(lentTokens{found, around}, nil), JSON: found.JSON(),
		QuotaProjectIDProvider: auth.CredentialsPropertyFunc(found.QuotaProjectID),
		UniverseDomainProvider: auth.CredentialsPropertyFunc(found.UniverseDomain),
	}))
}

type lentTokens struct {
	source auth.TokenProvider
	around environ.Local
}

func (l lentTokens) Token(ctx context.Context) (*auth.Token, error) {
	return environ.Lend(l.around, func() (*auth.Token, error) { return l.source.Token(ctx) })
}
