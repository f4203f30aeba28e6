// Package environ reads an environment that was passed in as a list of "NAME=value".
package environ

import (
	"runtime"
	"slices"
	"strings"
)

// Env is a process environment. Of two entries with one name, the later counts.
type Env []string

// Get returns the variable's value, or "" if it is not set.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// First returns the first value that is not empty among the named variables.
func (e Env) First(names ...string) string {
	for _, name := range names {
		if value := e.Get(name); value != "" {
			return value
		}
	}
	return ""
}

// Enabled reports whether the variable is set to anything but "0" or "false".
func (e Env) Enabled(name string) bool {
	value := e.Get(name)
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}
