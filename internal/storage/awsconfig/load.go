package awsconfig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/net/http/httpproxy"

	"github.com/loam/loam/internal/sys/environ"
	"github.com/loam/loam/internal/sys/memo"
)

// DefaultAttempts is how often a request is sent without max_retries.
// Despite its name, that counts the first try too, as it does for the peers.
const DefaultAttempts = 5

const (
	longestBackoff = 3 * time.Second
	// renewal is how long before they expire that temporary credentials are replaced.
	renewal = 2 * time.Minute
)

// Load returns a configuration whose credentials renew themselves. It makes a request only if the account must be checked.
// Roots with the same settings share one, and so its credentials and its connections.
func (s Settings) Load(ctx context.Context, around environ.Local) (aws.Config, error) {
	type key struct{ settings, added, dir string }
	spelled, _ := json.Marshal(s) // it is all plain values
	same := key{settings: string(spelled), added: fmt.Sprintf("%q", around.Added)}
	if len(s.ConfigFiles)+len(s.CredentialsFiles)+len(s.CredentialsFile)+len(s.CABundle) > 0 || s.WebIdentity != nil {
		same.dir = around.Dir // a path may be relative
	}
	return memo.Get(around.Shared, same, func() func() (aws.Config, error) {
		return sync.OnceValues(func() (aws.Config, error) { return s.load(ctx, around) })
	})()
}

func (s Settings) load(ctx context.Context, around environ.Local) (aws.Config, error) {
	if err := s.Check(); err != nil {
		return aws.Config{}, err
	}
	options, err := s.loadOptions(around)
	if err != nil {
		return aws.Config{}, err
	}
	loaded, err := environ.Lend(around, func() (aws.Config, error) { return config.LoadDefaultConfig(ctx, options...) })
	switch {
	case err != nil:
		return loaded, err
	case loaded.Region == "":
		return loaded, errors.New(`the argument "region" is required, unless AWS_REGION or the profile gives one`)
	}
	loaded.Credentials = lent(loaded.Credentials, around)
	if s.WebIdentity != nil {
		source, err := s.WebIdentity.provider(sts.NewFromConfig(loaded, s.stsOptions(around)), around)
		if err != nil {
			return loaded, err
		}
		loaded.Credentials = aws.NewCredentialsCache(source, renewEarly)
	}
	if role := cmp.Or(s.AssumeRole, s.flatRole()); role != nil {
		loaded.Credentials = aws.NewCredentialsCache(role.provider(sts.NewFromConfig(loaded, s.stsOptions(around))), renewEarly)
	}
	return loaded, s.checkAccount(ctx, sts.NewFromConfig(loaded, s.stsOptions(around)))
}

// lent gives a root's variables to a credential_process, which the SDK starts at each renewal with the process's own.
func lent(source aws.CredentialsProvider, around environ.Local) aws.CredentialsProvider {
	chain, isKnown := source.(aws.CredentialProviderSource)
	if !isKnown || !slices.Contains(chain.ProviderSources(), aws.CredentialSourceProcess) {
		return source
	}
	return aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		return environ.Lend(around, func() (aws.Credentials, error) { return source.Retrieve(ctx) })
	}), renewEarly)
}

func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewal }

// expandPath follows environment variables too, as the peers do in the paths of AWS's files. A file that has the very name goes first.
func expandPath(path string, around environ.Local) string {
	if _, err := os.Stat(around.Path(path)); err == nil {
		return around.Path(path)
	}
	return around.Path(os.Expand(path, around.Getenv))
}

func (s Settings) loadOptions(around environ.Local) ([]func(*config.LoadOptions) error, error) {
	var bundle []byte
	var mode imds.EndpointModeState
	err := mode.SetFromString(s.MetadataMode)
	if err == nil && s.CABundle != "" {
		bundle, err = os.ReadFile(expandPath(s.CABundle, around))
	}
	paths := func(given ...string) (found []string) {
		for _, path := range given {
			if path != "" {
				found = append(found, expandPath(path, around))
			}
		}
		return found
	}
	set := func(o *config.LoadOptions) error {
		// A region from the environment is not checked, since it may be that of another service.
		o.Region, o.SharedConfigProfile = cmp.Or(s.Region, around.Getenv("AWS_REGION"), around.Getenv("AWS_DEFAULT_REGION")), s.Profile
		o.SharedConfigFiles, o.SharedCredentialsFiles = paths(s.ConfigFiles...), append(paths(s.CredentialsFiles...), paths(s.CredentialsFile)...)
		o.EC2IMDSEndpoint, o.EC2IMDSEndpointMode = s.MetadataURL, mode
		if s.AccessKey != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, s.Token)
		}
		if s.SkipMetadata {
			o.EC2IMDSClientEnableState = imds.ClientDisabled
		}
		if s.DualStack {
			o.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
		}
		if s.FIPS {
			o.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
		if bundle != nil {
			o.CustomCABundle = bytes.NewReader(bundle)
		}
		return nil
	}
	return []func(*config.LoadOptions) error{
		set, config.WithLogger(logging.Nop{}), config.WithHTTPClient(s.client()), config.WithRetryer(s.retryer),
		config.WithCredentialsCacheOptions(renewEarly), s.redirect(around),
	}, err
}

func (s Settings) client() *awshttp.BuildableClient {
	proxy := (&httpproxy.Config{HTTPProxy: s.HTTPProxy, HTTPSProxy: s.HTTPSProxy, NoProxy: s.NoProxy}).ProxyFunc()
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.Proxy = func(r *http.Request) (*url.URL, error) { return proxy(r.URL) }
		t.TLSClientConfig.InsecureSkipVerify = s.Insecure
	})
}

func (s Settings) retryer() aws.Retryer {
	standard := func(o *retry.StandardOptions) {
		// With a quota, an outage in mid-apply would use up the retries that the last snapshot needs.
		o.MaxAttempts, o.MaxBackoff, o.RateLimiter = cmp.Or(s.MaxRetries, DefaultAttempts), longestBackoff, ratelimit.None
	}
	if s.RetryMode == string(aws.RetryModeAdaptive) {
		return retry.NewAdaptiveMode(func(o *retry.AdaptiveModeOptions) { o.StandardOptions = append(o.StandardOptions, standard) })
	}
	return retry.NewStandard(standard)
}

// stsOptions sends a client of STS where the arguments say.
func (s Settings) stsOptions(around environ.Local) func(*sts.Options) {
	return func(o *sts.Options) {
		o.Region = cmp.Or(s.STSRegion, o.Region)
		o.BaseEndpoint = cmp.Or(Endpoint(s.Addresses().STS, s.STSEndpoint, around.Getenv("AWS_ENDPOINT_URL_STS"),
			around.Getenv("AWS_STS_ENDPOINT"), around.Getenv("AWS_ENDPOINT_URL")), o.BaseEndpoint)
	}
}

// redirect does the same for the clients that the SDK makes by itself, to serve a profile.
func (s Settings) redirect(around environ.Local) func(*config.LoadOptions) error {
	return func(load *config.LoadOptions) error {
		load.AssumeRoleCredentialOptions = func(o *stscreds.AssumeRoleOptions) {
			if client, made := o.Client.(*sts.Client); made {
				o.Client = sts.New(client.Options(), s.stsOptions(around))
			}
		}
		load.WebIdentityRoleCredentialOptions = func(o *stscreds.WebIdentityRoleOptions) {
			if client, made := o.Client.(*sts.Client); made {
				o.Client = sts.New(client.Options(), s.stsOptions(around))
			}
		}
		load.SSOProviderOptions = func(o *ssocreds.Options) {
			if client, made := o.Client.(*sso.Client); made {
				o.Client = sso.New(client.Options(), func(o *sso.Options) { o.BaseEndpoint = cmp.Or(Endpoint(s.Addresses().SSO), o.BaseEndpoint) })
			}
		}
		return nil
	}
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// policyDocument drops the white space that a heredoc leaves around a policy, which STS refuses.
func policyDocument(text string) *string { return optional(strings.TrimSpace(text)) }

func policies(arns []string) (list []types.PolicyDescriptorType) {
	for _, arn := range arns {
		list = append(list, types.PolicyDescriptorType{Arn: &arn})
	}
	return list
}

func (r *Role) provider(client *sts.Client) aws.CredentialsProvider {
	return stscreds.NewAssumeRoleProvider(client, r.ARN, func(o *stscreds.AssumeRoleOptions) {
		o.Duration, _ = sessionLength(r.Duration) // Check has passed it
		o.RoleSessionName, o.ExternalID, o.SourceIdentity = r.SessionName, optional(r.ExternalID), optional(r.SourceIdentity)
		o.Policy, o.PolicyARNs, o.TransitiveTagKeys = policyDocument(r.Policy), policies(r.PolicyARNs), r.TransitiveTags
		for _, key := range slices.Sorted(maps.Keys(r.Tags)) {
			o.Tags = append(o.Tags, types.Tag{Key: &key, Value: new(r.Tags[key])})
		}
	})
}

type fixedToken string

func (t fixedToken) GetIdentityToken() ([]byte, error) { return []byte(t), nil }

func (w *WebIdentity) provider(client *sts.Client, around environ.Local) (aws.CredentialsProvider, error) {
	var token stscreds.IdentityTokenRetriever
	text, file := cmp.Or(w.Token, around.Getenv("AWS_WEB_IDENTITY_TOKEN")), cmp.Or(w.TokenFile, around.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"))
	switch {
	case text != "" && w.TokenFile == "":
		token = fixedToken(text)
	case file != "":
		token = stscreds.IdentityTokenFile(expandPath(file, around)) // which is read again at each renewal
	default:
		return nil, errors.New("assume_role_with_web_identity needs web_identity_token or web_identity_token_file")
	}
	return stscreds.NewWebIdentityRoleProvider(client, w.ARN, token, func(o *stscreds.WebIdentityRoleOptions) {
		o.Duration, _ = sessionLength(w.Duration) // Check has passed it
		o.RoleSessionName, o.Policy, o.PolicyARNs = w.SessionName, policyDocument(w.Policy), policies(w.PolicyARNs)
	}), nil
}

func (s Settings) checkAccount(ctx context.Context, client *sts.Client) error {
	if len(s.AllowedAccounts)+len(s.ForbiddenAccounts) == 0 {
		return nil
	}
	caller, err := client.GetCallerIdentity(ctx, nil)
	if err != nil {
		return fmt.Errorf("cannot tell which AWS account the credentials are for: %w", err)
	}
	account := aws.ToString(caller.Account)
	if slices.Contains(s.ForbiddenAccounts, account) || len(s.AllowedAccounts) > 0 && !slices.Contains(s.AllowedAccounts, account) {
		return fmt.Errorf("the credentials are for the AWS account %s, which the configuration does not allow", account)
	}
	return nil
}
