package awsconfig_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/loam/loam/internal/storage/awsconfig"
	"github.com/loam/loam/internal/sys/environ"
	"github.com/loam/loam/internal/sys/memo"
)

func TestARootsOwnVariablesChooseItsProfile(t *testing.T) {
	credentials := filepath.Join(t.TempDir(), "credentials")
	text := "[one]\naws_access_key_id = first\naws_secret_access_key = s\n[two]\naws_access_key_id = second\naws_secret_access_key = s\n"
	if err := os.WriteFile(credentials, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_PROFILE", "neither")
	var shared memo.Table
	for profile, want := range map[string]string{"one": "first", "two": "second"} {
		added := map[string]string{"AWS_PROFILE": profile, "AWS_SHARED_CREDENTIALS_FILE": credentials, "AWS_CONFIG_FILE": os.DevNull}
		around := environ.Local{Getenv: func(name string) string { return added[name] }, Added: added, Shared: &shared}
		loaded, err := awsconfig.Settings{Region: "us-east-1", SkipMetadata: true}.Load(t.Context(), around)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := loaded.Credentials.Retrieve(t.Context()); err != nil || got.AccessKeyID != want {
			t.Errorf("the profile %s gives %q: %v", profile, got.AccessKeyID, err)
		}
	}
	if os.Getenv("AWS_PROFILE") != "neither" {
		t.Error("the process has kept a root's variable")
	}
}

func TestARootsOwnVariablesReachTheProgramBehindARole(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	text := "[default]\nrole_arn = arn:aws:iam::111:role/r\nsource_profile = base\n[profile base]\n" +
		`credential_process = printf '{"Version": 1, "AccessKeyId": "%s", "SecretAccessKey": "s"}' $WHO` + "\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	around := surroundings(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("WHO", "process")
	around.Added = map[string]string{"WHO": "root", "AWS_CONFIG_FILE": file, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull}
	address, calls := fakeSTS(t)
	loaded, err := awsconfig.Settings{Region: "us-east-1", SkipMetadata: true, STSEndpoint: address, HTTPSProxy: address}.Load(t.Context(), around)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := loaded.Credentials.Retrieve(t.Context()); err != nil || !slices.Equal(*calls, []string{"AssumeRole root"}) {
		t.Errorf("got %v after %q", err, *calls)
	}
}
