//go:build !linux

package plugin

import "os/exec"

// dieWithParent does nothing, since only Linux offers it. Here loam ends its providers on every way out but a kill.
func dieWithParent(*exec.Cmd) {}
