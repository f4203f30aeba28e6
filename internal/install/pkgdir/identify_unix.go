//go:build unix

package pkgdir

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// identify returns a file's device and inode, and its ctime, which no program can set back.
func identify(path string) (id string, changed time.Time, err error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return "", time.Time{}, fmt.Errorf("stat %s: %w", path, err)
	}
	return fmt.Sprintf("%d:%d", stat.Dev, stat.Ino), time.Unix(stat.Ctim.Unix()), nil
}
