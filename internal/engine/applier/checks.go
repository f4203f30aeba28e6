package applier

import (
	"slices"
	"strings"

	"github.com/loam/loam/internal/model/plan"
	"github.com/loam/loam/internal/model/state"
)

// checks returns the results to store. A later round keeps those of the blocks that it has not looked at.
func (a *applier) checks(succeeded bool) []state.Check {
	checks := a.walk.Checks()
	if !succeeded && a.plan.Mode == plan.Normal {
		planned := byAddress(a.plan.Checks)
		for i, check := range checks {
			checks[i] = withUnreached(check, planned[check.Address])
		}
	}
	if a.plan.Round == nil {
		return checks
	}
	earlier := byAddress(a.plan.Prior.Checks)
	for i, check := range checks {
		if before, found := earlier[check.Address]; found && check.Status == state.CheckUnknown {
			checks[i] = before
		}
	}
	return checks
}

func byAddress(checks []state.Check) map[string]state.Check {
	index := make(map[string]state.Check, len(checks))
	for _, check := range checks {
		index[check.Address] = check
	}
	return index
}

// withUnreached lists as unknown each object that the plan had, and that a failure has kept the apply from checking.
func withUnreached(check, planned state.Check) state.Check {
	reached := map[string]bool{}
	for _, object := range check.Objects {
		reached[object.Address] = true
	}
	for _, object := range planned.Objects {
		if reached[object.Address] {
			continue
		}
		check.Objects = append(check.Objects, state.CheckedObject{Address: object.Address, Status: state.CheckUnknown})
		if check.Status == state.CheckPass {
			check.Status = state.CheckUnknown
		}
	}
	slices.SortFunc(check.Objects, func(a, b state.CheckedObject) int { return strings.Compare(a.Address, b.Address) })
	return check
}
