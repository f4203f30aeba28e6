package planner

import "github.com/loam/loam/address"

// hasTargetedRole is false for an object whose instance is targeted only in another role, so that
// destroying "a.b.deposed" spares the current object.
func hasTargetedRole(targets []address.Target, o *object) bool {
	named := false
	for _, target := range targets {
		if target.Covers(o.slot.Instance) {
			if named = true; target.Role.Admits(o.slot.Deposed != "", o.stored.Tainted) {
				return true
			}
		}
	}
	return !named
}
