package flatmap

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Reader reads typed values from flat maps. It is safe for concurrent use.
type Reader struct {
	schema  cty.Type
	root    *node
	layered bool
}

// NewReader returns a reader of the maps under a schema, which is an object type.
// Keys that the schema lacks are passed over.
//
// With several maps, earlier ones win, key by key. A set then takes no more elements
// than its winning count: those of earlier maps first, and lower hashes first.
// A list takes nothing past its winning count from a later map.
func NewReader(schema cty.Type, layers ...Map) (*Reader, error) {
	if !schema.IsObjectType() {
		return nil, errors.New("a schema must be an object type")
	}
	root, err := index(layers, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	return &Reader{schema.WithoutOptionalAttributesDeep(), root, len(layers) > 1}, nil
}

// Field is what a [Reader] finds at a path.
type Field struct {
	// Value has the schema's type at the path. It is null if the field does not
	// exist, and unknown wherever the maps say [Unknown].
	Value cty.Value
	// Exists reports whether the maps hold the field, even if only as empty or unknown.
	Exists bool
	// Computed reports whether any part of the field is unknown, or lies under a "~" key.
	Computed bool
}

// Read returns the field at a path, or the whole object if there is none. Each
// step is an attribute's name, a list's index, a set's hash, or a map's key, dots
// and all. A last step of "#" or "%" gives the number of elements that the collection has.
func (r *Reader) Read(path ...string) (Field, error) {
	n, ty, d := r.root, r.schema, &decoder{layered: r.layered}
	for i, step := range path {
		if (step == listCount || step == mapCount) && ty.IsCollectionType() && i == len(path)-1 {
			return d.length(n, ty)
		}
		inner, ok := typeAt(ty, step)
		if !ok {
			return Field{}, &Error{strings.Join(path[:i+1], "."), "is not in the schema"}
		}
		var err error
		if n, err = d.step(n, ty, step); err != nil {
			return Field{}, err
		}
		ty = inner
	}
	if n == nil && d.computed {
		return Field{cty.UnknownVal(ty), true, true}, nil
	}
	value, err := d.value(n, ty)
	if err != nil {
		return Field{}, err
	}
	return Field{value, !value.IsNull() || n != nil && n.hasValue, d.computed}, nil
}

func typeAt(ty cty.Type, step string) (cty.Type, bool) {
	position, numbered := positionOf(step)
	switch {
	case ty.IsObjectType() && ty.HasAttribute(step):
		return ty.AttributeType(step), true
	case ty.IsMapType() || ty.IsCollectionType() && numbered:
		return ty.ElementType(), true
	case ty.IsTupleType() && numbered && position >= 0 && position < int64(ty.Length()):
		return ty.TupleElementType(int(position)), true
	default:
		return ty, ty == cty.DynamicPseudoType
	}
}

// decoder serves one read, and remembers whether it met anything computed.
type decoder struct{ layered, computed bool }

// step returns the member of a collection or object, or nil.
func (d *decoder) step(n *node, ty cty.Type, name string) (*node, error) {
	if n == nil {
		return nil, nil
	}
	c, err := n.count(countKeys(ty)...)
	if d.computed = d.computed || c.unknown; err != nil || c.unknown {
		return nil, err
	}
	if ty.IsObjectType() {
		if n, err = n.unwrapped(ty, c); n == nil {
			return nil, err
		}
	}
	child := n.find(name)
	if child == nil || child == c.from || c.hides(child.first) {
		return nil, nil
	}
	if ty.IsListType() && beyond(c, element{node: child, name: name}) {
		return nil, nil
	}
	if ty.IsSetType() && d.layered {
		kept, err := d.elements(n, ty, c)
		if !slices.ContainsFunc(kept, func(e element) bool { return e.node == child }) {
			return nil, err
		}
	}
	d.computed = d.computed || ty.IsSetType() && strings.HasPrefix(name, computedPrefix)
	return child, nil
}

func countKeys(ty cty.Type) []string {
	if ty.IsListType() || ty.IsSetType() || ty.IsTupleType() {
		return []string{listCount}
	}
	return []string{mapCount, listCount}
}

func (d *decoder) length(n *node, ty cty.Type) (Field, error) {
	unknownAbove := n == nil && d.computed
	value, err := d.value(n, ty)
	switch {
	case err != nil:
		return Field{}, err
	case unknownAbove || !value.IsKnown():
		return Field{cty.UnknownVal(cty.Number), true, true}, nil
	case value.IsNull():
		return Field{Value: cty.NullVal(cty.Number)}, nil
	default:
		return Field{Value: cty.NumberIntVal(int64(value.LengthInt())), Exists: true}, nil
	}
}

func (d *decoder) value(n *node, ty cty.Type) (cty.Value, error) {
	switch {
	case n == nil:
		return cty.NullVal(ty), nil
	case ty.IsPrimitiveType():
		return d.primitive(n, ty)
	case ty == cty.DynamicPseudoType:
		return d.untyped(n)
	}
	c, err := n.count(countKeys(ty)...)
	switch {
	case err != nil:
		return cty.NilVal, err
	case c.unknown:
		d.computed = true
		return cty.UnknownVal(ty), nil
	case ty.IsObjectType():
		return d.object(n, ty, c)
	case ty.IsMapType():
		return d.mapping(n, ty.ElementType(), c)
	case ty.IsCapsuleType():
		return cty.NilVal, &Error{n.key, "has a type with no flat form"}
	default:
		return d.sequence(n, ty, c)
	}
}

func (d *decoder) primitive(n *node, ty cty.Type) (cty.Value, error) {
	switch {
	case !n.hasValue && (n.children[listCount] != nil || n.children[mapCount] != nil):
		return cty.NilVal, &Error{n.anyKey(), "is in a collection where a single value belongs"}
	case !n.hasValue || n.value == "" && ty != cty.String: // old providers store "" for what is not set
		return cty.NullVal(ty), nil
	case n.value == Unknown:
		d.computed = true
		return cty.UnknownVal(ty), nil
	case ty == cty.String:
		return cty.StringVal(n.value), nil
	case ty == cty.Bool:
		if truth, err := strconv.ParseBool(n.value); err == nil {
			return cty.BoolVal(truth), nil
		}
	default:
		// The first parse refuses exponents so large that printing the number would never end.
		if near, err := strconv.ParseFloat(n.value, 64); err == nil {
			if number, err := cty.ParseNumberVal(n.value); err == nil && !number.AsBigFloat().IsInf() && (near != 0 || number.AsBigFloat().Sign() == 0) {
				return number, nil
			}
		}
	}
	return cty.NilVal, &Error{n.key, "does not hold a " + ty.FriendlyName()}
}

// unwrapped returns the node that holds an object's attributes, or nil. Old providers had only lists of one for that.
func (n *node) unwrapped(ty cty.Type, c count) (*node, error) {
	if c.from == nil || c.from != n.children[listCount] || !n.isList(c) {
		if c.written && c.from == nil && len(n.children) == 0 || c.hides(n.first) && len(ty.AttributeTypes()) > 0 {
			return nil, nil
		}
		return n, nil
	}
	elements, err := n.elements(c)
	switch {
	case len(elements) == 0:
		return nil, err
	case len(elements) > 1:
		return nil, &Error{elements[1].anyKey(), "is a second element where one object belongs"}
	default:
		return elements[0].node, nil
	}
}

func (d *decoder) object(outer *node, ty cty.Type, c count) (cty.Value, error) {
	n, err := outer.unwrapped(ty, c)
	if n == nil {
		return cty.NullVal(ty), err
	}
	names := make([]string, 0, len(ty.AttributeTypes()))
	for name := range ty.AttributeTypes() {
		names = append(names, name)
	}
	slices.Sort(names)
	members := make(map[string]cty.Value, len(names))
	for _, name := range names {
		if members[name], err = d.value(n.find(name), ty.AttributeType(name)); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(members), nil
}

// beyond reports whether a list's element comes from a later layer than the count that leaves it out.
func beyond(c count, e element) bool {
	position, _ := positionOf(e.name)
	return c.written && e.first > c.layer && position >= int64(c.size)
}

func (d *decoder) elements(n *node, ty cty.Type, c count) ([]element, error) {
	elements, err := n.elements(c)
	switch {
	case !d.layered || !c.written:
	case !ty.IsSetType():
		elements = slices.DeleteFunc(elements, func(e element) bool { return beyond(c, e) })
	case len(elements) > c.size:
		slices.SortStableFunc(elements, func(a, b element) int { return cmp.Compare(a.first, b.first) })
		elements = elements[:c.size]
	}
	return elements, err
}

func (d *decoder) sequence(n *node, ty cty.Type, c count) (cty.Value, error) {
	elements, err := d.elements(n, ty, c)
	if err != nil {
		return cty.NilVal, err
	}
	if ty.IsTupleType() {
		return d.tuple(n, ty)
	}
	values := make([]cty.Value, len(elements))
	for i, e := range elements {
		d.computed = d.computed || e.computed()
		if values[i], err = d.value(e.node, ty.ElementType()); err != nil {
			return cty.NilVal, err
		}
	}
	switch {
	case len(values) == 0 && ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType()), nil
	case len(values) == 0:
		return cty.ListValEmpty(ty.ElementType()), nil
	case !cty.CanListVal(values):
		return cty.NilVal, &Error{n.key, "holds elements of different types"}
	case ty.IsSetType():
		return cty.SetVal(values), nil
	default:
		return cty.ListVal(values), nil
	}
}

func (d *decoder) tuple(n *node, ty cty.Type) (_ cty.Value, err error) {
	values := make([]cty.Value, ty.Length())
	for i := range values {
		if values[i], err = d.value(n.children[strconv.Itoa(i)], ty.TupleElementType(i)); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.TupleVal(values), nil
}

func (d *decoder) mapping(n *node, element cty.Type, c count) (cty.Value, error) {
	members := map[string]cty.Value{}
	var gather func(at *node) error
	gather = func(at *node) (err error) {
		whole := at.isElement(element)
		if whole && !c.hides(at.firstOwn(element)) {
			if members[at.key[len(n.key)+1:]], err = d.value(at, element); err != nil {
				return err
			}
		}
		if whole && !element.IsPrimitiveType() {
			return nil
		}
		for _, name := range at.names() {
			if err := gather(at.children[name]); err != nil {
				return err
			}
		}
		return nil
	}
	for _, name := range n.names() {
		if child := n.children[name]; child != c.from {
			if err := gather(child); err != nil {
				return cty.NilVal, err
			}
		}
	}
	switch {
	case len(members) == 0:
		return cty.MapValEmpty(element), nil
	case !cty.CanMapVal(members):
		return cty.NilVal, &Error{n.key, "holds elements of different types"}
	default:
		return cty.MapVal(members), nil
	}
}

// firstOwn is the earliest layer that holds the element at n, leaving out longer keys that only start like it.
func (n *node) firstOwn(ty cty.Type) int {
	if ty.IsPrimitiveType() {
		return n.layer
	}
	return n.first
}

// isElement reports whether a map's key ends at n, rather than going on after a dot.
func (n *node) isElement(ty cty.Type) bool {
	if n.hasValue || ty.IsPrimitiveType() {
		return n.hasValue
	}
	for name, child := range n.children {
		_, numbered := positionOf(name)
		switch {
		case name == listCount || name == mapCount:
			return true
		case ty.IsObjectType() && ty.HasAttribute(name), ty.IsMapType() && child.hasValue, ty == cty.DynamicPseudoType:
			return true
		case numbered && child.hasValue && !ty.IsObjectType():
			return true
		}
	}
	return false
}

// untyped reads an attribute of any type. Its primitives are strings, as they were in 0.11.
func (d *decoder) untyped(n *node) (cty.Value, error) {
	expanded, err := n.expand()
	if err != nil {
		return cty.NilVal, err
	}
	return d.valueOf(expanded), nil
}

func (d *decoder) valueOf(expanded any) cty.Value {
	switch expanded := expanded.(type) {
	case []any:
		values := make([]cty.Value, len(expanded))
		for i, element := range expanded {
			values[i] = d.valueOf(element)
		}
		return cty.TupleVal(values)
	case map[string]any:
		members := make(map[string]cty.Value, len(expanded))
		for name, member := range expanded {
			members[name] = d.valueOf(member)
		}
		return cty.ObjectVal(members)
	case bool:
		return cty.StringVal(strconv.FormatBool(expanded))
	}
	if expanded == Unknown {
		d.computed = true
		return cty.DynamicVal
	}
	return cty.StringVal(expanded.(string))
}
