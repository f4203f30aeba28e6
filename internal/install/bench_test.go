package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/install"
	"github.com/loam/loam/internal/install/registrytest"
)

// BenchmarkInit installs 5 providers and 50 calls of one module, at 50 ms a request. A cold run has
// nothing; a warm one repeats the last. loam's side is this package alone, and tofu's a whole process.
func BenchmarkInit(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Error(err)
		}
	}
	registry, err := registrytest.Start(b.TempDir(), registrytest.Options{Latency: 50 * time.Millisecond})
	if err != nil {
		b.Fatal(err)
	}
	defer registry.Close()
	env, source := []string{"SSL_CERT_FILE=" + registry.CertFile}, registry.Host+"/acme/net/aws"
	reqs, configuration := install.Requirements{}, "terraform {\nrequired_providers {\n"
	for i := range 5 {
		p := address.Provider{Host: registry.Host, Namespace: "acme", Type: fmt.Sprint("p", i)}
		must(registry.AddProvider("acme/"+p.Type, "1.0.0", map[string]string{install.Platform: "program"}))
		reqs[p], configuration = nil, configuration+fmt.Sprintf("%s = { source = %q }\n", p.Type, p)
	}
	configuration += "}\n}\n"
	must(registry.AddModule("acme/net/aws", "1.0.0", map[string]string{"main.tf": "# empty"}))
	for i := range 50 {
		configuration += fmt.Sprintf("module \"m%d\" { source = %q }\n", i, source)
	}
	loam := func(b *testing.B, dir string) {
		in, _ := install.New(install.Options{Dir: dir, CacheDir: "cache", Env: env})
		run := in.InstallModules(false)
		var group sync.WaitGroup
		for i := range 50 {
			group.Go(func() {
				if _, diags := run.Resolve(b.Context(), call(fmt.Sprint("m", i), source, "")); diags.HasErrors() {
					b.Error(diags)
				}
			})
		}
		group.Wait()
		if diags := run.Finish(true).Extend(in.Providers(b.Context(), reqs, install.ProviderOptions{})); diags.HasErrors() {
			b.Fatal(diags)
		}
	}
	tofu := func(b *testing.B, dir string) {
		cmd := exec.Command("tofu", "init")
		if cmd.Err != nil {
			b.Skip("tofu is not installed")
		}
		cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir}, env...)
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
	}
	for name, initialise := range map[string]func(*testing.B, string){"loam": loam, "tofu": tofu} {
		cold := func(b *testing.B) string {
			dir := b.TempDir()
			must(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(configuration), 0o600))
			initialise(b, dir)
			return dir
		}
		b.Run(name+"/cold", func(b *testing.B) {
			for b.Loop() {
				cold(b)
			}
		})
		b.Run(name+"/warm", func(b *testing.B) {
			for dir := cold(b); b.Loop(); {
				initialise(b, dir)
			}
		})
	}
}
