// Package safefile writes private files so that a kill or a power cut leaves either the old contents or the new.
package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Mode keeps a file to its owner, since states, plans and journals hold secrets.
const Mode = 0o600

// Write replaces the file that path leads to. A device or a pipe is just written to.
func Write(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, Mode)
	}
	path = Resolve(path)
	sibling, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".new*")
	if err != nil {
		return err
	}
	if err = errors.Join(Fill(sibling, data), sibling.Close()); err == nil {
		err = Rename(sibling.Name(), path)
	}
	if err != nil {
		_ = os.Remove(sibling.Name())
	}
	return err
}

// Fill makes data the whole contents of an open file, and waits for the disk.
func Fill(file *os.File, data []byte) error {
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(data))); err != nil {
		return err
	}
	return file.Sync()
}

// Rename renames within one folder, and waits for the disk.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return SyncFolderOf(to)
}

// SyncFolderOf waits until the file's name is on disk. Windows has no way to ask that.
func SyncFolderOf(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil // some network and shared file systems cannot
	}
	return errors.Join(err, folder.Close())
}

// Resolve follows a symbolic link at path, even to a file that does not exist yet.
func Resolve(path string) string {
	for range 40 { // the system's own limit, past which opening the file reports the loop
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				break
			}
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return path
}

// Remove removes a file that may not exist.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
