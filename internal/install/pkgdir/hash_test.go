package pkgdir

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Each case plants a false memory, so that the answer shows whether the files were read.
func TestWhenMemoryIsTrusted(t *testing.T) {
	const planted = "h1:planted"
	tests := map[string]struct {
		change  func(program, entry string) error
		trusted bool
	}{
		"untouched":         {func(_, _ string) error { return nil }, true},
		"only ctime":        {func(program, _ string) error { return os.Chmod(program, 0o400) }, false},
		"a file more":       {func(program, _ string) error { return os.WriteFile(program+"2", nil, 0o600) }, false},
		"entry is no newer": {func(_, entry string) error { return os.Chtimes(entry, time.Unix(1, 0), time.Unix(1, 0)) }, false},
		"entry is damaged":  {func(_, entry string) error { return os.WriteFile(entry, []byte(planted+" 00\n"), 0o600) }, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			dir, hasher := t.TempDir(), Hasher{Memory: t.TempDir()}
			program := filepath.Join(dir, "terraform-provider-a")
			must(os.WriteFile(program, []byte("a"), 0o700))
			_, err := hasher.Hash(dir)
			must(err)
			files, err := list(dir)
			must(err)
			entry := filepath.Join(hasher.Memory, files.key)
			_, err = os.Stat(entry)
			must(err) // the first hash was remembered, though its file was brand new
			must(os.WriteFile(entry, []byte(record(files.key, planted)), 0o600))
			must(test.change(program, entry))
			if got, err := hasher.Hash(dir); err != nil || (got == planted) != test.trusted {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
