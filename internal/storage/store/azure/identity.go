package azure

import (
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/loam/loam/internal/sys/environ"
	"github.com/loam/loam/internal/sys/textfile"
)

// Credential returns the way to sign in, for a service other than storage.
func (i Identity) Credential(ctx context.Context, around environ.Local) (azcore.TokenCredential, error) {
	if _, known := knownCloud(i.Environment); !known && i.MetadataHost == "" {
		return nil, fmt.Errorf("there is no environment %q; for a cloud of your own, set metadata_host", i.Environment)
	}
	s := &service{Settings: Defaults()}
	s.Identity, s.around.Local = i, around
	where, err := s.findCloud(ctx)
	if err != nil {
		return nil, err
	}
	return environ.Lend(around, func() (azcore.TokenCredential, error) { return s.credential(where) })
}

// namesClient reports whether there is an application to sign in as. Without one, the peers pass over its secret or certificate.
func (s *service) namesClient() bool {
	return s.UseWorkload || s.Tenant != "" && s.Client+s.ClientFile != ""
}

// isChosen reports whether a way to sign in as an application is taken. One that is incomplete is taken only if no other is left,
// so that its error is heard.
func (s *service) isChosen(complete bool) bool {
	return complete && s.namesClient() || !s.UseManaged && !s.UseCLI
}

func (s *service) usesCertificate() bool {
	return s.Certificate+s.CertificateFile != "" && s.isChosen(true)
}
func (s *service) usesSecret() bool { return s.Secret+s.SecretFile != "" && s.isChosen(true) }

func (s *service) usesCLI() bool {
	return s.UseCLI && !s.usesCertificate() && !s.usesSecret() && !s.usesOIDC() && !s.UseManaged
}

// usesOIDC takes use_oidc as leave, not as a demand: one block serves both a CI job, which has a token, and a laptop.
func (s *service) usesOIDC() bool {
	hasToken := s.Token+s.tokenFile() != "" || s.RequestURL != "" && s.RequestToken != ""
	return (s.UseOIDC || s.UseWorkload) && s.isChosen(hasToken)
}

func (s *service) tokenFile() string {
	if s.UseWorkload {
		return cmp.Or(s.TokenFile, s.around.Getenv("AZURE_FEDERATED_TOKEN_FILE"))
	}
	return s.TokenFile
}

// either returns what an argument gives in itself or in a file. If it gives both, they must agree.
func (s *service) either(name, text, path string) (string, error) {
	if path == "" {
		return text, nil
	}
	file, err := textfile.Read(s.around.Path(path))
	read := strings.TrimSpace(string(file))
	if err == nil && text != "" && text != read {
		err = fmt.Errorf("%s and the file that %s_file_path names differ", name, name)
	}
	return read, err
}

// credential returns the first kind that the settings give. Each renews its tokens.
func (s *service) credential(where cloud) (azcore.TokenCredential, error) {
	client, err := s.either("client_id", s.Client, s.ClientFile)
	if err != nil {
		return nil, err
	}
	tenant, options := s.Tenant, s.clientOptions()
	options.Cloud.ActiveDirectoryAuthorityHost = where.login
	if s.UseWorkload {
		tenant, client = cmp.Or(tenant, s.around.Getenv("AZURE_TENANT_ID")), cmp.Or(client, s.around.Getenv("AZURE_CLIENT_ID"))
	}
	switch {
	case s.usesCertificate():
		bundle, err := s.certificateBundle()
		if err != nil {
			return nil, err
		}
		chain, key, err := parseCertificates(bundle, s.CertificatePassword)
		if err != nil {
			return nil, fmt.Errorf("cannot read the client's certificate: %w", err)
		}
		return azidentity.NewClientCertificateCredential(tenant, client, chain, key,
			&azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: where.private})
	case s.usesSecret():
		secret, err := s.either("client_secret", s.Secret, s.SecretFile)
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientSecretCredential(tenant, client, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: where.private})
	case s.usesOIDC():
		return azidentity.NewClientAssertionCredential(tenant, client, s.assertion,
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: where.private})
	case s.UseManaged:
		return s.managedIdentity(client, options)
	case s.UseCLI:
		program, err := cliCredential(tenant, s.Subscription)
		return lent{program, s.around.Local}, err
	}
	return nil, errors.New("use_cli is false, and no other way to sign in is set")
}

// cliCredential asks the Azure CLI, which takes a tenant or a subscription but not both. The user's default subscription may
// be in another tenant than the state's. If the CLI does not know the subscription, that default is all there is to try.
func cliCredential(tenant, subscription string) (azcore.TokenCredential, error) {
	general, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: tenant})
	if err != nil || tenant != "" || subscription == "" {
		return general, err
	}
	particular, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{Subscription: subscription})
	return withFallback{particular, general}, err
}

// lent gives a root's variables to the Azure CLI, which the SDK starts for each token with the process's own.
type lent struct {
	source azcore.TokenCredential
	around environ.Local
}

func (l lent) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return environ.Lend(l.around, func() (azcore.AccessToken, error) { return l.source.GetToken(ctx, options) })
}

// withFallback goes on after any error, where the SDK's chain stops at a refusal.
type withFallback struct{ first, second azcore.TokenCredential }

func (w withFallback) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := w.first.GetToken(ctx, options)
	if err != nil && ctx.Err() == nil {
		return w.second.GetToken(ctx, options)
	}
	return token, err
}

// parseCertificates reads PEM or PFX. The SDK alone cannot read a PFX file with the ciphers that OpenSSL 3 chooses.
func parseCertificates(bundle []byte, password string) ([]*x509.Certificate, crypto.PrivateKey, error) {
	key, leaf, issuers, unread := pkcs12.DecodeChain(bundle, password)
	switch {
	case unread == nil:
		return append([]*x509.Certificate{leaf}, issuers...), key, nil
	case errors.Is(unread, pkcs12.ErrIncorrectPassword):
		return nil, nil, unread
	}
	return azidentity.ParseCertificates(bundle, []byte(password))
}

func (s *service) certificateBundle() ([]byte, error) {
	if s.Certificate == "" {
		return os.ReadFile(s.around.Path(s.CertificateFile))
	}
	bundle, err := base64.StdEncoding.DecodeString(s.Certificate)
	if err != nil {
		return nil, errors.New("client_certificate must be in base64")
	}
	return bundle, nil
}

// edit is a policy that changes each request.
type edit func(*http.Request)

func (e edit) Do(request *policy.Request) (*http.Response, error) {
	e(request.Raw())
	return request.Next()
}

// assertion returns an OIDC token, anew at each renewal: from the settings, a file, Azure Pipelines or GitHub Actions.
func (s *service) assertion(ctx context.Context) (string, error) {
	if file := s.tokenFile(); s.Token+file != "" {
		return s.either("oidc_token", s.Token, file)
	}
	address, err := url.Parse(s.RequestURL)
	if err != nil || s.RequestURL == "" || s.RequestToken == "" {
		return "", errors.New("OIDC needs oidc_token, oidc_token_file_path, or oidc_request_url with oidc_request_token")
	}
	method, query := http.MethodGet, address.Query()
	switch {
	case s.Connection != "":
		method = http.MethodPost
		query.Set("api-version", "7.1")
		query.Set("serviceConnectionId", s.Connection)
	case !query.Has("audience"):
		query.Set("audience", "api://AzureADTokenExchange")
	}
	address.RawQuery = query.Encode()
	var answer struct{ Value, OIDCToken string }
	err = s.ask(ctx, method, address.String(), edit(func(r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+s.RequestToken)
		r.Header.Set("Content-Type", "application/json")
	}), &answer)
	if err != nil {
		return "", fmt.Errorf("cannot get an OIDC token: %w", err)
	}
	return cmp.Or(answer.Value, answer.OIDCToken), nil
}

func (s *service) managedIdentity(client string, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	if s.ManagedURL != "" {
		address, err := url.Parse(s.ManagedURL)
		if err != nil || address.Host == "" {
			return nil, errors.New("msi_endpoint must be a URL")
		}
		options.PerCallPolicies = []policy.Policy{edit(func(r *http.Request) {
			r.URL.Scheme, r.URL.Host, r.URL.Path, r.Host = address.Scheme, address.Host, address.Path, address.Host
		})}
	}
	managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
	if client != "" {
		managed.ID = azidentity.ClientID(client)
	}
	return azidentity.NewManagedIdentityCredential(managed)
}
