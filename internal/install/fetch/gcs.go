package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/loam/loam/internal/install/web"
	"github.com/loam/loam/internal/sys/environ"
)

type gcsBucket struct {
	web        *web.Client
	base       *url.URL // of the bucket's objects, in the JSON API
	generation string
	tokens     oauth2.TokenSource // nil for an emulator with no token
}

// parseGCS insists on Google's own hosts, since the user's token goes with each request.
func parseGCS(u *url.URL, emulator string) (b gcsBucket, key string, err error) {
	rest, ok := strings.CutPrefix(u.Path, "/storage/v1/")
	name, key, _ := strings.Cut(rest, "/")
	if !ok || name == "" || u.Host != "www.googleapis.com" && u.Host != "storage.googleapis.com" {
		return b, "", errors.New("the form is gcs::https://www.googleapis.com/storage/v1/BUCKET/PATH")
	}
	b = gcsBucket{base: &url.URL{Scheme: "https", Host: "storage.googleapis.com"}, generation: u.Fragment}
	if emulator != "" {
		if !strings.Contains(emulator, "://") {
			emulator = "http://" + emulator
		}
		if b.base, err = url.Parse(emulator); err != nil {
			return b, "", fmt.Errorf("STORAGE_EMULATOR_HOST: %w", err)
		}
	}
	b.base.Path = "/storage/v1/b/" + name + "/o"
	return b, key, nil
}

func (j Job) openGCS(ctx context.Context, u *url.URL) (bucket, string, error) {
	emulator := j.Env.Get("STORAGE_EMULATOR_HOST")
	b, key, err := parseGCS(u, emulator)
	if err != nil {
		return nil, "", err
	}
	b.web = j.Web
	if token := j.Env.Get("GOOGLE_OAUTH_ACCESS_TOKEN"); token != "" {
		b.tokens = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
	} else if emulator == "" {
		b.tokens = oauth2.ReuseTokenSource(nil, defaultTokens{ctx, environ.Local{Added: j.Added}})
	}
	return b, key, nil
}

// defaultTokens serves the application's default credentials, which the library finds from the process's own environment.
type defaultTokens struct {
	ctx    context.Context
	around environ.Local
}

func (d defaultTokens) Token() (*oauth2.Token, error) {
	return environ.Lend(d.around, func() (*oauth2.Token, error) {
		source, err := google.DefaultTokenSource(d.ctx, "https://www.googleapis.com/auth/devstorage.read_only")
		if err != nil {
			return nil, err
		}
		return source.Token()
	})
}

func (b gcsBucket) objectURL(key string) string {
	query := url.Values{"alt": {"media"}}
	if b.generation != "" {
		query.Set("generation", b.generation)
	}
	return b.base.String() + "/" + url.PathEscape(key) + "?" + query.Encode()
}

func (b gcsBucket) list(ctx context.Context, prefix, page string) ([]object, string, error) {
	query := url.Values{"prefix": {prefix}}
	if page != "" {
		query.Set("pageToken", page)
	}
	var answer struct {
		Items         []object
		NextPageToken string
	}
	_, err := b.web.JSON(ctx, b.base.String()+"?"+query.Encode(), b.sign, &answer)
	return answer.Items, answer.NextPageToken, err
}

func (b gcsBucket) sign(req *http.Request) error {
	if b.tokens == nil || req.URL.Host != b.base.Host {
		return nil
	}
	token, err := b.tokens.Token()
	if err != nil {
		return fmt.Errorf("no Google credentials: %w", err)
	}
	token.SetAuthHeader(req)
	return nil
}
