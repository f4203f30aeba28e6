package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/marks"
)

// ExpansionState is how far the instances of a block could be worked out.
type ExpansionState uint8

// The states. Only a known expansion says that an instance does not exist.
const (
	Unknown ExpansionState = iota // it rests on a value that only an apply will tell
	Known
	Failed // its expression has a mistake, or asks for more than [MaxInstances]
)

// Expansion is what a count, for_each or enabled gives. It has no instances unless it is known.
type Expansion struct {
	State ExpansionState
	// Problems holds the errors that say why it is not known, and any warnings.
	Problems hcl.Diagnostics

	count     int
	kind      config.RepetitionKind
	each      []iteration // for for_each
	oversized bool
}

var (
	single = Expansion{State: Known, count: 1}
	// standIn gives validation and deferral one instance with no key, whatever the block says.
	standIn = Expansion{count: 1}
)

// RequireKeys is the [Visitor.Unexpanded] of a run that cannot go on without a block's instances.
func RequireKeys(e Expansion) hcl.Diagnostics { return e.Problems }

// Keys returns the keys of the instances, in order.
func (e Expansion) Keys() (keys []address.Key) {
	for i := range e.count {
		keys = append(keys, e.at(i).key)
	}
	return keys
}

// at returns an instance, by its place in the order of the keys.
func (e Expansion) at(i int) iteration {
	switch e.kind {
	case config.ByCount:
		return iteration{key: address.IntKey(i)}
	case config.ByEach:
		return e.each[i]
	default:
		return iteration{}
	}
}

// expand works out a block's instances in this module instance, and has build make them. It reports whether the
// block's users can go on. If the keys are not known, the visitor decides that, unless the run has no need of them.
func (s *scope) expand(n *Node, r repetition, ctx *hcl.EvalContext, build func(Expansion) bool) bool {
	w, found := s.walk, r.expand(ctx)
	switch {
	case w.validates():
		if found.State != Unknown {
			w.Report(found.Problems)
		}
		return build(standIn)
	case s.isStandIn && found.State != Failed:
		return found.State == Known && found.count == 0 || build(standIn)
	case found.State == Known:
		w.Report(found.Problems)
		return s.admit(n, found.count, r.at, func() bool { return build(found) })
	case w.visitor.Unexpanded == nil || !w.selection.needsKeys(n, s.addr):
		w.keyless.Store(n, true)
		return build(found)
	case found.State == Unknown && w.plansDeferral():
		s.deferExpansion(n, r, ctx)
		return build(standIn)
	case found.oversized:
		w.exceed(r.at)
		return false
	default:
		return w.Report(w.visitor.Unexpanded(found)) && build(found)
	}
}

func (r repetition) expand(ctx *hcl.EvalContext) Expansion {
	if r.kind == config.Once {
		return single
	}
	value, diags := r.expr.Value(ctx)
	found := Expansion{State: Failed}
	if !diags.HasErrors() {
		found = r.read(value)
	}
	found.Problems = append(diags, found.Problems...)
	return found
}

func (r repetition) invalid(detail string, args ...any) Expansion {
	return Expansion{State: Failed, Problems: diag.Error(r.at, "Invalid "+r.kind.String()+" argument", detail, args...)}
}

func (r repetition) unknown() Expansion {
	found := r.invalid("Its value depends on what only an apply will tell, so loam cannot know which instances to plan. " +
		`Use values that are known now, or let "loam apply -converge" first apply what it depends on.`)
	found.State = Unknown
	return found
}

func (r repetition) read(marked cty.Value) Expansion {
	value, found := marked.Unmark()
	switch {
	case found.Has(marks.Ephemeral):
		return r.invalid("The instances are stored in the state, so an ephemeral value cannot choose them.")
	case found.Has(marks.Sensitive) && r.kind != config.ByCount:
		return r.invalid("The instances are shown in every plan, so a sensitive value cannot choose them.")
	case value.IsNull():
		return r.invalid("It cannot be null.")
	case r.kind == config.ByEach:
		return r.readEach(value, found)
	case r.kind == config.ByCount:
		return r.readCount(value)
	}
	switch enabled, err := convert.Convert(value, cty.Bool); {
	case err != nil:
		return r.invalid("It must be true or false.")
	case !enabled.IsKnown():
		return r.unknown()
	case enabled.False():
		return Expansion{State: Known}
	default:
		return single
	}
}

func (r repetition) readCount(value cty.Value) Expansion {
	var count int
	switch number, err := convert.Convert(value, cty.Number); {
	case err == nil && !number.IsKnown():
		return r.unknown()
	case err != nil || gocty.FromCtyValue(number, &count) != nil || count < 0:
		return r.invalid("It must be a whole number that is not negative.")
	case count > MaxInstances:
		return Expansion{State: Failed, Problems: tooMany(r.at), oversized: true}
	default:
		return Expansion{State: Known, count: count, kind: config.ByCount}
	}
}

// readEach passes the collection's marks on to its elements. A concealed one shows only its keys, in the addresses.
func (r repetition) readEach(value cty.Value, inherited cty.ValueMarks) Expansion {
	switch ty := value.Type(); {
	case !ty.IsMapType() && !ty.IsObjectType() && !ty.IsSetType() && ty != cty.DynamicPseudoType:
		return r.invalid("It must be a map or a set of strings, and this is a %s. toset makes a set of a list.",
			ty.FriendlyName())
	case !value.IsKnown():
		return r.unknown()
	}
	iterations := make([]iteration, 0, value.LengthInt())
	for key, element := range value.Elements() {
		switch {
		case key.Type() != cty.String && key.Type() != cty.DynamicPseudoType:
			return r.invalid("A set here must hold strings, and this is a %s.", value.Type().FriendlyName())
		case !key.IsKnown():
			return r.unknown()
		case key.IsNull():
			return r.invalid("A set here cannot hold null.")
		}
		iterations = append(iterations, iteration{address.StringKey(key.AsString()), element.WithMarks(inherited)})
	}
	return Expansion{State: Known, count: len(iterations), kind: config.ByEach, each: iterations}
}
