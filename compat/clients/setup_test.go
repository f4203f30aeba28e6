package clients

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/loam/loam/compat/lab/labprovider"
)

// TestMain serves the lab provider when loam starts the test binary as a plugin.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != pluginName {
		os.Exit(m.Run())
	}
	if err := providerserver.Serve(context.Background(), labprovider.New, providerserver.ServeOpts{Address: labAddress}); err != nil {
		log.Fatal(err)
	}
}

const (
	labAddress = "registry.opentofu.org/hashicorp/lab"
	pluginName = "terraform-provider-lab_v1.0.0"
)

// isolate returns loam's path, and an empty mirror that is its only source of providers, so that it asks no registry.
// The libraries are always given that path, and so never look for a Terraform to download.
func isolate(t *testing.T) (loam, mirror string) {
	t.Helper()
	if loam = os.Getenv("LOAM"); loam == "" {
		t.Skip("set LOAM to the absolute path of a loam binary to have the client libraries drive it")
	}
	home, mirror := t.TempDir(), t.TempDir()
	write(t, home, "cli.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", mirror))
	for name, value := range map[string]string{
		"HOME": home, "XDG_CACHE_HOME": home, "TF_CLI_CONFIG_FILE": filepath.Join(home, "cli.tfrc"),
		"CHECKPOINT_DISABLE": "1", "LAB_DIR": filepath.Join(home, "cloud"),
	} {
		t.Setenv(name, value)
	}
	return loam, mirror
}

// publishLab puts the test binary into a mirror as the lab provider.
func publishLab(t *testing.T, mirror string) {
	t.Helper()
	program := must(os.ReadFile(must(os.Executable())(t)))(t)
	write(t, filepath.Join(mirror, labAddress, "1.0.0", runtime.GOOS+"_"+runtime.GOARCH), pluginName, string(program))
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(dir, 0o700))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// same compares two values by how they print.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func cloudObjects() []string {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("LAB_DIR"), "objects", "*.json"))
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}
