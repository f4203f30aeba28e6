package local

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/loam/loam/internal/safefile"
	"github.com/loam/loam/internal/state"
)

// keepOld copies a state of Terraform 0.11 to a name that no later write uses,
// since nothing can turn the state that replaces it back into that format.
func (f *file) keepOld() error {
	format := state.FormatOf(f.loaded)
	if format < 1 || format > 3 {
		return nil
	}
	first := fmt.Sprintf("%s.format%d", f.path, format)
	for name, n := first, 2; ; name, n = fmt.Sprintf("%s-%d", first, n), n+1 {
		switch kept, err := os.ReadFile(name); {
		case errors.Is(err, fs.ErrNotExist):
			return safefile.Write(name, f.loaded)
		case err != nil || bytes.Equal(kept, f.loaded):
			return err
		}
	}
}
