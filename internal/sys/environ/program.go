package environ

import (
	"context"
	"os/exec"
	"path/filepath"
)

// Program returns the file that a program's name stands for in this PATH, which may be other than the process's.
// A path, or a name that is not found there, is returned as it is.
func (e Env) Program(name string) string {
	if filepath.Base(name) != name {
		return name
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		// As in os/exec, a relative folder is passed over, so that a checkout cannot supply the program.
		if found, err := exec.LookPath(filepath.Join(dir, name)); filepath.IsAbs(dir) && err == nil {
			return found
		}
	}
	return name
}

// Command returns a command that is found by these variables, and is given them alone.
func (e Env) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.Program(name), args...)
	cmd.Args[0], cmd.Env = name, append([]string{}, e...) // never nil, which would mean the process's own
	return cmd
}
