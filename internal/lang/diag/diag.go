// Package diag builds and orders the diagnostics that users see. Rendering them is the view's job.
package diag

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/internal/lang/release"
	"github.com/loam/loam/internal/sys/parallel"
)

// Error returns one error at a place in the source. The zero Range means no place.
func Error(at hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return one(hcl.DiagError, at, summary, fmt.Sprintf(detail, args...))
}

// Warning returns one warning at a place in the source. The zero Range means no place.
func Warning(at hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return one(hcl.DiagWarning, at, summary, fmt.Sprintf(detail, args...))
}

// Nowhere is the place of a diagnostic that no line of the source causes.
var Nowhere hcl.Range

// Failure returns an error that no line of the source causes.
func Failure(summary, detail string, args ...any) hcl.Diagnostics {
	return Error(Nowhere, summary, detail, args...)
}

// FromError returns err as an error with no place, or nothing if err is nil.
func FromError(summary string, err error) hcl.Diagnostics {
	if err == nil {
		return nil
	}
	return Failure(summary, "%s", err)
}

func one(severity hcl.DiagnosticSeverity, at hcl.Range, summary, detail string) hcl.Diagnostics {
	d := &hcl.Diagnostic{Severity: severity, Summary: summary, Detail: detail}
	if at != Nowhere {
		d.Subject = &at
	}
	return hcl.Diagnostics{d}
}

// Unsupported returns the error for a feature of a peer that loam lacks.
func Unsupported(at hcl.Range, what string) hcl.Diagnostics {
	return Error(at, "Unsupported feature", "loam does not support %s.", what)
}

type addressed struct {
	address string
	inner   any
}

func (a addressed) UnwrapDiagnosticExtra() any { return a.inner }

// About returns copies of the diagnostics that name the object that they concern.
// One that already names an object keeps it.
func About(object fmt.Stringer, diags hcl.Diagnostics) hcl.Diagnostics {
	return edit(diags, func(d *hcl.Diagnostic) {
		if Address(d) == "" {
			d.Extra = addressed{object.String(), d.Extra}
		}
	})
}

// Address returns the address of the object that d concerns, or "".
func Address(d *hcl.Diagnostic) string {
	found, _ := hcl.DiagnosticExtra[addressed](d)
	return found.address
}

// AsWarnings returns copies of the diagnostics that are all warnings.
func AsWarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	return edit(diags, func(d *hcl.Diagnostic) { d.Severity = hcl.DiagWarning })
}

// Errors returns the diagnostics less the warnings.
func Errors(diags hcl.Diagnostics) hcl.Diagnostics {
	return slices.DeleteFunc(slices.Clone(diags), func(d *hcl.Diagnostic) bool { return d.Severity != hcl.DiagError })
}

// edit copies, since memoised expressions hand one diagnostic to many instances.
func edit(diags hcl.Diagnostics, change func(*hcl.Diagnostic)) hcl.Diagnostics {
	var edited hcl.Diagnostics
	for _, d := range diags {
		clone := *d
		change(&clone)
		edited = append(edited, &clone)
	}
	return edited
}

// Sorted returns the diagnostics without repeats, warnings first, then by place
// and address: an order that does not depend on which task finished first.
func Sorted(diags hcl.Diagnostics) hcl.Diagnostics {
	sorted := slices.Clone(diags)
	slices.SortStableFunc(sorted, compare)
	return slices.CompactFunc(sorted, func(a, b *hcl.Diagnostic) bool { return compare(a, b) == 0 })
}

func compare(a, b *hcl.Diagnostic) int {
	atA, atB := cmp.Or(a.Subject, &Nowhere), cmp.Or(b.Subject, &Nowhere)
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		strings.Compare(RootOf(a).Name, RootOf(b).Name),
		strings.Compare(atA.Filename, atB.Filename),
		cmp.Compare(atA.Start.Byte, atB.Start.Byte),
		strings.Compare(Address(a), Address(b)),
		strings.Compare(a.Summary, b.Summary),
		strings.Compare(a.Detail, b.Detail),
	)
}

// Suggest returns ` Did you mean "name"?` for the nearest of the names, or "" if none is near.
func Suggest(given string, names iter.Seq[string]) string {
	best, least := "", 3
	for name := range names {
		if distance := levenshtein.Distance(given, name, nil); distance < least || distance == least && best != "" && name < best {
			best, least = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}

// Bug returns the error for a panic, which is always loam's own fault.
func Bug(cause any, stack []byte) hcl.Diagnostics {
	if carried, ok := cause.(*parallel.Panic); ok {
		cause, stack = carried.Cause, carried.Stack
	}
	// A panic's text can quote a value, and so a secret. Those of the runtime never do.
	text := fmt.Sprintf("a panic of type %T", cause)
	if fault, ok := cause.(runtime.Error); ok {
		text = fault.Error()
	}
	return Failure("Internal error",
		"This is a bug in loam. Work that had finished is saved. Please report it, with this text, at %s.\n\n  %s\n  %s",
		release.Tracker, text, strings.ReplaceAll(strings.TrimSpace(string(stack)), "\n", "\n  "))
}

type ofCheck struct{ inner any }

func (c ofCheck) UnwrapDiagnosticExtra() any { return c.inner }

// OfCheck returns copies of a check block's diagnostics, which never stop a run.
func OfCheck(diags hcl.Diagnostics) hcl.Diagnostics {
	return edit(diags, func(d *hcl.Diagnostic) { d.Severity, d.Extra = hcl.DiagWarning, ofCheck{d.Extra} })
}

// IsOfCheck reports whether d came from a check block.
func IsOfCheck(d *hcl.Diagnostic) bool {
	_, found := hcl.DiagnosticExtra[ofCheck](d)
	return found
}

// Deprecation is the Extra of a warning about a module's deprecated variable or output.
type Deprecation struct {
	Remote bool // the module is not reached from the root by relative paths alone
}

// Deprecated returns such a warning.
func Deprecated(at hcl.Range, remote bool, summary, detail string, args ...any) hcl.Diagnostics {
	warning := Warning(at, summary, detail, args...)
	warning[0].Extra = Deprecation{remote}
	return warning
}

// UntilError runs steps while there is no error, and adds their diagnostics to the earlier ones.
func UntilError(diags hcl.Diagnostics, steps ...func() hcl.Diagnostics) hcl.Diagnostics {
	for _, step := range steps {
		if diags.HasErrors() {
			break
		}
		diags = append(diags, step()...)
	}
	return diags
}

// Collector gathers diagnostics, for work that goes on past a mistake so that one run reports them all.
type Collector struct{ Diags hcl.Diagnostics }

// Add keeps the diagnostics, and reports whether they hold no error.
func (c *Collector) Add(diags hcl.Diagnostics) (ok bool) {
	c.Diags = append(c.Diags, diags...)
	return !diags.HasErrors()
}

// Fail adds an [Error].
func (c *Collector) Fail(at hcl.Range, summary, detail string, args ...any) {
	c.Add(Error(at, summary, detail, args...))
}

// Warn adds a [Warning].
func (c *Collector) Warn(at hcl.Range, summary, detail string, args ...any) {
	c.Add(Warning(at, summary, detail, args...))
}

// manyMistakes is how many a person might mend one by one.
const manyMistakes = 100

// Suggest is the function [Suggest], until there are many mistakes. It tries every name for each.
func (c *Collector) Suggest(given string, names iter.Seq[string]) string {
	if len(c.Diags) >= manyMistakes {
		return ""
	}
	return Suggest(given, names)
}
