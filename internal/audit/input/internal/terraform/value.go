// Package terraform works out the resources of a Terraform configuration from its
// files alone. It runs and fetches nothing, so whatever a provider, a data source
// or an unset variable would decide is unknown.
//
// HCL's own parser and cty's functions do most of the work. The evaluation is
// done here, as it has to keep each value's line, tell what is known of a value
// that is partly unknown, and stop at a limit.
package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

// Error is why a file cannot be evaluated.
type Error struct {
	At    Place
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.At.File, e.At.Line, e.Cause) }

// Kind is the sort of a Value.
type Kind uint8

// The kinds of Value.
const (
	Unknown Kind = iota
	Null
	Scalar
	List
	Object
	// failed is what Terraform would refuse, which only try and can tell from Unknown.
	failed
)

// Value is a value, as far as it is known. It is never changed once it is made.
type Value struct {
	Kind Kind
	// At is where it is written.
	At     Place
	scalar cty.Value
	// hint is an unknown string, with ${…} for each part that is unknown.
	hint  string
	Items []*Value
	// From holds the arguments of a function that was not evaluated.
	From   []*Value
	fields map[string]*Value
	// set says that the items are a set's, and open that an object or a list may have others.
	set, open bool
	// weight counts the values and the text in it, shared ones as often as they appear.
	weight int
}

func unknownAt(at Place, name string) *Value {
	return &Value{At: at, hint: "${" + name + "}", weight: 1}
}

func scalarOf(v cty.Value, at Place) *Value {
	if v.Type() == cty.String {
		return &Value{Kind: Scalar, At: at, scalar: v, weight: 1 + len(v.AsString())/textPerStep}
	}
	return &Value{Kind: Scalar, At: at, scalar: v, weight: 1}
}

func textOf(text string, at Place) *Value { return scalarOf(cty.StringVal(text), at) }

func numberOf(n int, at Place) *Value { return scalarOf(cty.NumberIntVal(int64(n)), at) }

func listOf(items []*Value, at Place) *Value {
	v := &Value{Kind: List, At: at, Items: items, weight: 1}
	for _, item := range items {
		v.weight = min(v.weight+item.weight, maxSteps+1)
	}
	return v
}

func objectOf(fields map[string]*Value, open bool, at Place) *Value {
	v := &Value{Kind: Object, At: at, fields: fields, open: open, weight: 1}
	for _, field := range fields {
		v.weight = min(v.weight+field.weight, maxSteps+1)
	}
	return v
}

// Known reports whether anything is known of the value.
func (v *Value) Known() bool { return v.Kind != Unknown && v.Kind != failed }

// Open reports whether the value may have fields that Keys does not list.
func (v *Value) Open() bool { return v.open || !v.Known() }

// Keys lists an object's fields in order.
func (v *Value) Keys() []string { return slices.Sorted(maps.Keys(v.fields)) }

// Text returns a scalar as a string, or an unknown value with ${…} for its unknown parts.
func (v *Value) Text() string {
	switch {
	case v.Kind == Scalar:
		text, _ := convert.Convert(v.scalar, cty.String) // Every scalar converts.
		return text.AsString()
	case !v.Known():
		return cmp.Or(v.hint, "${…}")
	default:
		return ""
	}
}

// Get follows a path of fields, into the first of each list of blocks. What is absent is Null.
func (v *Value) Get(path ...string) *Value {
	for _, key := range path {
		if v.Kind == List && len(v.Items) > 0 {
			v = v.Items[0]
		}
		switch field := v.fields[key]; {
		case field != nil:
			v = field
		case v.Open():
			v = unknownAt(v.At, "…")
		default:
			v = &Value{Kind: Null, At: v.At}
		}
	}
	return v
}

// as converts a scalar.
func (v *Value) as(t cty.Type) (cty.Value, bool) {
	if v.Kind != Scalar {
		return cty.NilVal, false
	}
	converted, err := convert.Convert(v.scalar, t)
	return converted, err == nil
}

func (v *Value) truth() (is, known bool) {
	b, ok := v.as(cty.Bool)
	return ok && b.True(), ok
}

func (v *Value) integer() (int, bool) {
	n, err := strconv.Atoi(v.Text())
	return n, err == nil && v.Kind == Scalar
}

// toCty is for the library's functions, which take only what is wholly known.
func (v *Value) toCty() (converted cty.Value, whole bool) {
	switch v.Kind {
	case Null:
		return cty.NullVal(cty.DynamicPseudoType), true
	case Scalar:
		return v.scalar, true
	case List:
		if v.open {
			return cty.DynamicVal, false
		}
		items := make([]cty.Value, len(v.Items))
		for i, item := range v.Items {
			if items[i], whole = item.toCty(); !whole {
				return cty.DynamicVal, false
			}
		}
		if len(items) > 0 && cty.CanListVal(items) && !slices.ContainsFunc(items, cty.Value.IsNull) {
			return cty.ListVal(items), true
		}
		return cty.TupleVal(items), true
	case Object:
		fields := map[string]cty.Value{}
		for key, field := range v.fields {
			if fields[key], whole = field.toCty(); !whole {
				return cty.DynamicVal, false
			}
		}
		return cty.ObjectVal(fields), !v.open
	default:
		return cty.DynamicVal, false
	}
}

func fromCty(v cty.Value, at Place) *Value {
	switch t := v.Type(); {
	case !v.IsKnown():
		return unknownAt(at, "…")
	case v.IsNull():
		return &Value{Kind: Null, At: at}
	case t.IsPrimitiveType():
		return scalarOf(v, at)
	case t.IsObjectType() || t.IsMapType():
		fields := map[string]*Value{}
		for key, field := range v.AsValueMap() {
			fields[key] = fromCty(field, at)
		}
		return objectOf(fields, false, at)
	default:
		var items []*Value
		for _, item := range v.AsValueSlice() {
			items = append(items, fromCty(item, at))
		}
		list := listOf(items, at)
		list.set = t.IsSetType()
		return list
	}
}

// FromYAML converts YAML or JSON. Each true in the same place of unknowns, which may be nil, makes a value unknown.
func FromYAML(n, unknowns *yaml.Node, file string) *Value {
	at := Place{file, n.Line}
	switch {
	case unknowns != nil && unknowns.Value == "true":
		return unknownAt(at, "…")
	case yamltree.IsNull(n):
		return &Value{Kind: Null, At: at}
	case n.Kind == yaml.SequenceNode:
		items := make([]*Value, len(n.Content))
		for i, item := range n.Content {
			var unknown *yaml.Node
			if unknowns != nil && unknowns.Kind == yaml.SequenceNode && i < len(unknowns.Content) {
				unknown = unknowns.Content[i]
			}
			items[i] = FromYAML(item, unknown, file)
		}
		return listOf(items, at)
	case n.Kind == yaml.MappingNode:
		fields, marks := map[string]*Value{}, map[string]*yaml.Node{}
		for _, p := range yamltree.Pairs(unknowns) {
			if marks[p.Key.Value] = p.Value; p.Value.Value == "true" {
				fields[p.Key.Value] = unknownAt(at, "…")
			}
		}
		for _, p := range yamltree.Pairs(n) {
			fields[p.Key.Value] = FromYAML(p.Value, marks[p.Key.Value], file)
		}
		return objectOf(fields, false, at)
	case n.Tag == "!!bool":
		return scalarOf(cty.BoolVal(n.Value[0] == 't' || n.Value[0] == 'T'), at)
	}
	if number, err := strconv.ParseFloat(n.Value, 64); err == nil && (n.Tag == "!!int" || n.Tag == "!!float") && !math.IsNaN(number) {
		return scalarOf(cty.NumberFloatVal(number), at)
	}
	return textOf(n.Value, at)
}
