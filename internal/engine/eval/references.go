package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/loam/loam/address"
	"github.com/loam/loam/internal/lang/config"
	"github.com/loam/loam/internal/lang/diag"
	"github.com/loam/loam/internal/lang/marks"
)

func isIndexAt(traversal hcl.Traversal, i int) bool {
	return i < len(traversal) && config.NameAt(traversal, i) == ""
}

// reference checks one use of a name, and binds it. It returns the declaration that is used, if there is one.
func (s site) reference(t hcl.Traversal) *Node {
	ref := config.ParseReference(t)
	root, name, at := ref.Root, cmp.Or(ref.Middle, ref.Name), t.SourceRange()
	switch {
	case root == "self":
		s.selfReference(t)
	case name == "":
		s.Fail(at, "Invalid reference", "%q must be followed by a dot and a name.", root)
	case root == "count" || root == "each":
		s.repetitionReference(root, name, at)
	case root == "path":
		s.oneOf(root, name, at, "module", "root", "cwd")
	case root == "terraform" || root == "tofu":
		s.oneOf(root, name, at, "workspace", "applying")
		s.hasEphemeral = s.hasEphemeral || name == "applying"
	case s.destroying:
		s.Fail(at, "Invalid reference from destroy provisioner",
			"A destroy provisioner and its connection can use only self, count.index and each.key, since anything else may be "+
				"gone by then.")
	case root == "var":
		return s.variableReference(ref)
	case root == "local":
		return s.named(ref, s.module.locals, "local value")
	case root == "module":
		return s.moduleReference(ref)
	default:
		return s.resourceReference(ref)
	}
	return nil
}

func (s site) oneOf(root, name string, at hcl.Range, names ...string) {
	if !slices.Contains(names, name) {
		s.Fail(at, "Invalid \""+root+"\" attribute", "%s has no attribute %q.%s", root, name, s.Suggest(name, slices.Values(names)))
	}
}

func (s site) selfReference(t hcl.Traversal) {
	if s.self == nil {
		s.Fail(t.SourceRange(), "Invalid \"self\" reference",
			"self can be used only in a resource's postcondition, provisioner and connection blocks.")
		return
	}
	s.checkAttributes(s.self, t[1:])
	s.noteRead(s.self)
}

func (s site) repetitionReference(root, name string, at hcl.Range) {
	switch {
	case root == "count" && !s.count:
		s.Fail(at, "Reference to \"count\" in a block without count",
			"count.index can be used only in a resource or module block that has count.")
	case root == "count":
		s.oneOf(root, name, at, "index")
	case !s.each:
		s.Fail(at, "Reference to \"each\" in a block without for_each",
			"each.key and each.value can be used only in a block that has for_each.")
	case s.destroying && name == "value":
		s.Fail(at, "Invalid reference from destroy provisioner",
			"each.value may be gone by the time that an instance is destroyed. Use each.key or self.")
	default:
		s.oneOf(root, name, at, "key", "value")
	}
}

func (s site) named(ref config.Reference, declared map[string]*Node, what string) *Node {
	used := declared[ref.Name]
	if used == nil {
		s.Fail(ref.Written.SourceRange(), "Reference to undeclared "+what, "The module declares no %s named %q.%s",
			what, ref.Name, s.Suggest(ref.Name, maps.Keys(declared)))
		return nil
	}
	s.use(used)
	s.bind(ref.Symbol).node = used
	return used
}

func (s site) use(used *Node) {
	if s.node != nil {
		s.node.Uses = append(s.node.Uses, used)
	}
}

func (s site) variableReference(ref config.Reference) *Node {
	used := s.named(ref, s.module.variables, "input variable")
	// Validations may use each other's variables, so they do not wait for one another.
	if rules := s.module.validations[ref.Name]; rules != nil && s.node != nil {
		if _, validating := s.node.decl.(*validation); !validating {
			s.use(rules)
		}
	}
	return used
}

func (s site) moduleReference(ref config.Reference) *Node {
	name, at := ref.Name, ref.Written.SourceRange()
	call := s.module.calls[name]
	if call == nil {
		s.Fail(at, "Reference to undeclared module",
			"The module has no call named %q.%s", name, s.Suggest(name, maps.Keys(s.module.calls)))
		return nil
	}
	bound := s.bind(ref.Symbol)
	// After a call with no keys, a string in brackets names an output.
	isKeyed := isIndexAt(ref.Rest, 0) && (call.config.HasKeys() || !marks.IsText(marks.KeyOf(marks.PathOf(ref.Rest)[0])))
	bound.call, bound.keyedInVain = call, bound.keyedInVain || isKeyed && !call.config.HasKeys()
	output := config.NameAt(ref.Rest, 0)
	if isKeyed {
		output = config.NameAt(ref.Rest, 1)
	}
	switch {
	case output == "" || call.config.HasKeys() && !isIndexAt(ref.Rest, 0): // with for_each, a word after the name may be a key
		bound.whole = true
		s.use(call.done)
		return call.done
	case call.child.outputs[output] == nil:
		// It fails only when it is evaluated, so that try can excuse it. That takes the instances, but none of their values.
		s.use(call.expand)
		return call.expand
	}
	s.warnIfDeprecated(call, output, at)
	if !slices.Contains(bound.outputs, output) {
		bound.outputs = append(bound.outputs, output)
	}
	if s.node == nil {
		return nil
	}
	used := s.gatherOf(call, output)
	s.use(used)
	return used
}

func (s site) warnIfDeprecated(call *call, name string, at hcl.Range) {
	if output := call.child.config.Outputs[name]; output != nil && output.Deprecated != "" {
		s.Add(diag.Deprecated(at, call.child.config.IsRemote(), "Deprecated output used",
			"The output %q of module.%s is deprecated: %s", name, call.config.Name, output.Deprecated))
	}
}

func (s site) resourceReference(ref config.Reference) *Node {
	spelled := ref.Written[:len(ref.Written)-len(ref.Rest)]
	if ref.Name == "" {
		s.Fail(ref.Written.SourceRange(), "Invalid reference", "%q must be followed by a type and a name.", ref.Root)
		return nil
	}
	r := s.visibleResource(ref.Resource(), spelled.SourceRange())
	if r == nil {
		return nil
	}
	key, attributes := s.splitKey(r, ref.Rest, ref.Written.SourceRange())
	s.checkAttributes(r, attributes)
	s.bind(ref.Symbol).node = r.Node
	s.noteRead(r)
	switch {
	case r == s.self && s.inProvisioner:
	case r.Node == s.node && s.inputs == &s.node.inputs: // depends_on has inputs of its own
		into := cmp.Or(s.selfUses, &s.Diags)
		*into = append(*into, diag.Error(spelled.SourceRange(), "Block refers to itself",
			"%s cannot use its own value. In a postcondition, write self.", r.Addr.Resource)...)
	default:
		s.use(r.Node)
		s.noteRemoteRead(r, attributes)
		s.inputs.reads = append(s.inputs.reads, Read{r, key, marks.PathOf(attributes)})
	}
	return r.Node
}

// noteRead leaves out what is evaluated after the graph was built, which no longer changes.
func (s site) noteRead(r *Resource) {
	if s.node != nil {
		r.isRead = true
	}
}

func (s site) visibleResource(resource address.Resource, at hcl.Range) *Resource {
	r := s.resources[address.ConfigResource{Module: s.module.config.Path, Resource: resource}]
	switch {
	case r == nil:
		names := func(yield func(string) bool) {
			for declared := range s.module.config.Resources {
				if !yield(declared.String()) {
					return
				}
			}
		}
		s.Fail(at, "Reference to undeclared resource", "The module declares no %s.%s", resource, s.Suggest(resource.String(), names))
	case r.Config.Check != nil && !s.isCheck(r):
		s.Fail(at, "Reference to scoped resource", "%s belongs to check.%s, and can be used only there.", resource, r.Config.Check.Name)
	default:
		return r
	}
	return nil
}

func (s site) isCheck(owning *Resource) bool {
	if s.node == nil {
		return false
	}
	c, ok := s.node.decl.(*check)
	return ok && c.config == owning.Config.Check
}

// splitKey parts what follows a resource's name into an instance's key and the rest.
func (s site) splitKey(r *Resource, rest hcl.Traversal, at hcl.Range) (address.Key, hcl.Traversal) {
	switch {
	case len(rest) == 0:
	case r.Config.HasKeys() && isIndexAt(rest, 0):
		key, _ := address.KeyOf(rest[0].(hcl.TraverseIndex).Key) // a key of the wrong type fails when it is evaluated
		return key, rest[1:]
	case r.Config.HasKeys():
		s.Fail(at, "Missing resource instance key",
			"%s has count or for_each, so a key in brackets must pick an instance before its attribute.", r.Addr.Resource)
	case isIndexAt(rest, 0):
		s.Fail(at, "Unexpected resource instance key", "%s has neither count nor for_each, so it has no keys.", r.Addr.Resource)
	default:
		return address.NoKey, rest
	}
	return address.NoKey, nil
}

// dependsOn adds the edges of a depends_on list, and returns the declarations that it names.
// A module's output stands for itself, not for the whole module.
func (s site) dependsOn(references []hcl.Traversal) (named []*Node) {
	s.inputs = &inputs{} // their values are not needed
	for _, t := range references {
		edges := len(s.node.Uses)
		used := s.reference(t)
		switch {
		case used == nil:
			continue
		case used == s.node && used.Resource() != nil: // the peers leave such an entry out
			s.node.Uses = s.node.Uses[:edges]
			continue
		case used.Resource() != nil && len(s.inputs.reads) > 0 && len(s.inputs.reads[len(s.inputs.reads)-1].Path) > 0:
			s.Fail(t.SourceRange(), "Invalid depends_on reference",
				"depends_on names a whole resource or module, not one of its attributes.")
		}
		named = append(named, used)
	}
	return named
}
