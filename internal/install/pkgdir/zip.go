package pkgdir

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ZipHash returns the "zh:" hash of a zip file.
func ZipHash(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return "", err
	}
	return fmt.Sprintf("zh:%x", digest.Sum(nil)), nil
}

// NoteUnpacked remembers that the zip file with the hash zh held files with the hash h1.
func (h Hasher) NoteUnpacked(zh, h1 string) {
	// A memory that cannot be written only costs a download.
	if h.Memory != "" && os.MkdirAll(h.Memory, 0o700) == nil {
		_ = os.WriteFile(h.notePath(zh, h1), nil, 0o600)
	}
}

// Matches reports whether files with the hash h1 are a package that one of the
// hashes names: directly, or by a zip file that was seen to hold them.
func (h Hasher) Matches(h1 string, hashes []string) bool {
	return slices.Contains(hashes, h1) || h.Memory != "" && slices.ContainsFunc(hashes, func(zh string) bool {
		if !strings.HasPrefix(zh, "zh:") {
			return false
		}
		_, err := os.Stat(h.notePath(zh, h1))
		return err == nil
	})
}

func (h Hasher) notePath(zh, h1 string) string {
	return filepath.Join(h.Memory, fmt.Sprintf("zip-%x", sha256.Sum256([]byte(zh+" "+h1))))
}
