package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/marks"
	"github.com/loam/loam/internal/lang/schema"
)

// trigger is one element of replace_triggered_by.
type trigger struct {
	source *Resource
	key    hcl.Expression // nil for any instance
	path   []config.PathStep
	at     hcl.Range
}

func (s site) trigger(written *config.Trigger) *trigger {
	t := &trigger{at: written.Expr.Range()}
	if t.source = s.visibleResource(written.Resource, t.at); t.source == nil {
		return nil
	}
	s.use(t.source.Node)
	t.source.Watched = true
	for i, step := range written.Path {
		if step.Index = s.expression(step.Index); i == 0 && step.Index != nil {
			t.key = step.Index
		} else {
			t.path = append(t.path, step)
		}
	}
	if len(t.path) > 0 && t.path[0].Name != "" {
		s.checkAttributes(t.source, hcl.Traversal{hcl.TraverseAttr{Name: t.path[0].Name, SrcRange: t.at}})
	}
	if t.source.Type.Resource != nil && leadsNowhere(t.source.Type.Block.Type(), t.path) {
		s.Warn(t.at, "This triggers nothing", "In replace_triggered_by, a map's key goes in brackets, and an attribute after a dot.")
		return nil
	}
	return t
}

// leadsNowhere reports whether a path names a map's key after a dot, or an attribute in brackets, where the peers find nothing.
func leadsNowhere(ty cty.Type, path []config.PathStep) bool {
	for _, step := range path {
		switch {
		case ty.IsMapType() && step.Index == nil, ty.IsObjectType() && step.Index != nil:
			return true
		case ty.IsCollectionType():
			ty = ty.ElementType()
		case ty.IsObjectType() && ty.HasAttribute(step.Name):
			ty = ty.AttributeType(step.Name)
		default:
			return false
		}
	}
	return false
}

// Trigger is what one element of replace_triggered_by watches, for one instance.
type Trigger struct {
	// Source has no key if the element names none. With no Path, it then stands for any of the resource's instances.
	Source address.Instance
	Path   cty.Path
	Range  hcl.Range
}

// IsOnAnyInstance reports whether the trigger names a resource as a whole.
func (t Trigger) IsOnAnyInstance() bool { return t.Source.Key == address.NoKey && len(t.Path) == 0 }

// SeesChange reports whether the part at the trigger's path differs between two objects, or is in only one.
func (t Trigger) SeesChange(before, after cty.Value) bool {
	before, hadIt := t.partOf(before)
	after, hasIt := t.partOf(after)
	return hadIt != hasIt || hadIt && !schema.Equal(before, after)
}

// partOf follows the path as the peers do, which is more strictly than an expression: no key is converted.
func (t Trigger) partOf(value cty.Value) (_ cty.Value, exists bool) {
	for _, step := range t.Path {
		ty := value.Type()
		fits := ty.IsObjectType()
		if index, bracketed := step.(cty.IndexStep); bracketed {
			key := index.Key.Type()
			fits = key == cty.String && ty.IsMapType() || key == cty.Number && (ty.IsListType() || ty.IsTupleType())
		}
		if value, exists = marks.Step(value, step); !fits || !exists {
			return cty.NilVal, false
		}
	}
	return value, true
}

// Triggers evaluates the instance's replace_triggered_by.
func (i *Instance) Triggers() (triggers []Trigger, ok bool) {
	for _, t := range i.Of.triggers {
		next, diags := t.evaluate(i.Of.Addr.Module, i.context())
		if !i.Report(diags) {
			return nil, false
		}
		triggers = append(triggers, next)
	}
	return triggers, true
}

// TriggersOf is [Instance.Triggers] for a stored object that may yet prove to have an instance, once the walk has run.
// It leaves out those that cannot be told from the object's key.
func (w *Walk) TriggersOf(r *Resource, object address.Instance) (triggers []Trigger) {
	if len(r.triggers) == 0 || !r.Config.Fits(object.Key) || w.Presence(object) == NoInstance {
		return nil
	}
	s, presence := w.findScope(object.Module)
	if presence != Present {
		return nil // its triggers are in the same module instance, and so are deferred too
	}
	place := iteration{key: object.Key}
	if r.repetition.kind == config.ByEach {
		place.value = r.repetition.elementAt(s, object.Key)
	}
	ctx := place.context(s.context(&r.Node.inputs), r.repetition.kind)
	for _, t := range r.triggers {
		if next, diags := t.evaluate(object.Module, ctx); !diags.HasErrors() {
			triggers = append(triggers, next)
		}
	}
	return triggers
}

func (t *trigger) evaluate(in address.ModuleInstance, ctx *hcl.EvalContext) (_ Trigger, diags hcl.Diagnostics) {
	found := Trigger{Source: address.AbsResource{Module: in, Resource: t.source.Addr.Resource}.Instance(address.NoKey), Range: t.at}
	if t.key != nil {
		var value cty.Value
		if value, diags = t.key.Value(ctx); diags.HasErrors() {
			return found, diags
		}
		var err error
		if found.Source.Key, err = t.source.Config.KeyOf(value); err != nil {
			return found, diag.Error(t.at, "Invalid replace_triggered_by expression", "The key does not fit %s: %s.", t.source.Addr.Resource, err)
		}
	}
	for _, step := range t.path {
		if step.Index == nil {
			found.Path = found.Path.GetAttr(step.Name)
			continue
		}
		key, more := step.Index.Value(ctx)
		if diags = append(diags, more...); diags.HasErrors() {
			return found, diags
		}
		found.Path = found.Path.Index(key)
	}
	return found, diags
}
