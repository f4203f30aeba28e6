package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/aws/smithy-go/logging"

	"github.com/loam/loam/internal/install/web"
	"github.com/loam/loam/internal/sys/environ"
)

type s3Bucket struct {
	web         *web.Client
	base        url.URL // of the bucket
	region      string
	version     string
	credentials aws.Credentials
}

// parseS3 takes the bucket from an AWS host's name if it is there, and otherwise from the path.
func parseS3(u *url.URL) (b s3Bucket, key string, err error) {
	query := u.Query()
	b = s3Bucket{base: url.URL{Scheme: u.Scheme, Host: u.Host}, region: query.Get("region"), version: query.Get("version")}
	if u.Scheme == "s3" {
		b.base.Scheme = "https"
	}
	key = strings.TrimPrefix(u.Path, "/")
	awsHost := regexp.MustCompile(`^(.+\.)?s3(?:\.dualstack)?(?:[.-]([a-z0-9-]+))?\.amazonaws\.com(?:\.cn)?$`).FindStringSubmatch(u.Host)
	if awsHost != nil {
		b.region = cmp.Or(awsHost[2], b.region)
	}
	if awsHost == nil || awsHost[1] == "" {
		name, rest, _ := strings.Cut(key, "/")
		if name == "" {
			return b, "", errors.New("the form is s3::https://HOST/BUCKET/PATH")
		}
		b.base.Path, key = "/"+name, rest
	}
	b.region = cmp.Or(b.region, "us-east-1")
	return b, key, nil
}

func (j Job) openS3(ctx context.Context, u *url.URL) (bucket, string, error) {
	b, key, err := parseS3(u)
	if err != nil {
		return nil, "", err
	}
	b.web = j.Web
	if b.credentials, err = j.awsCredentials(ctx, u.Query(), b.region); err != nil {
		return nil, "", fmt.Errorf("no AWS credentials: %w", err)
	}
	return b, key, nil
}

func (j Job) awsCredentials(ctx context.Context, query url.Values, region string) (aws.Credentials, error) {
	if id := query.Get("aws_access_key_id"); id != "" {
		return aws.Credentials{
			AccessKeyID: id, SecretAccessKey: query.Get("aws_access_key_secret"), SessionToken: query.Get("aws_access_token"),
		}, nil
	}
	if id := j.Env.Get("AWS_ACCESS_KEY_ID"); id != "" && !query.Has("aws_profile") {
		return aws.Credentials{
			AccessKeyID: id, SecretAccessKey: j.Env.Get("AWS_SECRET_ACCESS_KEY"), SessionToken: j.Env.Get("AWS_SESSION_TOKEN"),
		}, nil
	}
	// Profiles, SSO and roles are the SDK's to find, which it does from the process's own environment.
	return environ.Lend(environ.Local{Added: j.Added}, func() (aws.Credentials, error) {
		settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(region), config.WithLogger(logging.Nop{}),
			config.WithSharedConfigProfile(query.Get("aws_profile")))
		if err != nil {
			return aws.Credentials{}, err
		}
		return settings.Credentials.Retrieve(ctx)
	})
}

func (b s3Bucket) objectURL(key string) string {
	location := b.base.String() + "/" + httpbinding.EscapePath(key, false)
	if b.version != "" {
		location += "?versionId=" + url.QueryEscape(b.version)
	}
	return location
}

func (b s3Bucket) list(ctx context.Context, prefix, page string) ([]object, string, error) {
	query := url.Values{"list-type": {"2"}, "prefix": {prefix}}
	if page != "" {
		query.Set("continuation-token", page)
	}
	doc, err := b.web.Get(ctx, b.base.String()+"/?"+query.Encode(), b.sign)
	if err != nil {
		return nil, "", err
	}
	var answer struct {
		Contents              []object
		NextContinuationToken string
	}
	if err := xml.Unmarshal(doc.Body, &answer); err != nil {
		return nil, "", fmt.Errorf("%s did not answer with a listing: %w", web.Display(doc.URL), err)
	}
	return answer.Contents, answer.NextContinuationToken, nil
}

func (b s3Bucket) sign(req *http.Request) error {
	if req.URL.Host != b.base.Host {
		return nil
	}
	emptyBody := fmt.Sprintf("%x", sha256.Sum256(nil))
	req.Header.Set("X-Amz-Content-Sha256", emptyBody)
	// Proxies rewrite this header, so it must stay out of the signature.
	defer req.Header.Set("Accept-Encoding", req.Header.Get("Accept-Encoding"))
	req.Header.Del("Accept-Encoding")
	return v4.NewSigner().SignHTTP(req.Context(), b.credentials, req, emptyBody, "s3", b.region, time.Now(),
		func(options *v4.SignerOptions) { options.DisableURIPathEscaping = true })
}
