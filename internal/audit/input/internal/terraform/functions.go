package terraform

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

// libraryFunctions take only arguments that are wholly known. Any function that is not here or in call gives an unknown value.
var libraryFunctions = map[string]function.Function{
	"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "max": stdlib.MaxFunc, "min": stdlib.MinFunc,
	"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "trim": stdlib.TrimFunc, "trimspace": stdlib.TrimSpaceFunc, "chomp": stdlib.ChompFunc,
	"trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc, "substr": stdlib.SubstrFunc, "split": stdlib.SplitFunc,
	"join": stdlib.JoinFunc, "format": stdlib.FormatFunc, "replace": stdlib.ReplaceFunc, "range": stdlib.RangeFunc, "contains": stdlib.ContainsFunc,
	"compact": stdlib.CompactFunc, "sort": stdlib.SortFunc, "slice": stdlib.SliceFunc, "zipmap": stdlib.ZipmapFunc, "setproduct": stdlib.SetProductFunc,
	"jsonencode": stdlib.JSONEncodeFunc, "csvdecode": stdlib.CSVDecodeFunc,
	"tostring": stdlib.MakeToFunc(cty.String), "tonumber": stdlib.MakeToFunc(cty.Number), "tobool": stdlib.MakeToFunc(cty.Bool),
}

var wideFormat = regexp.MustCompile(`%[^a-zA-Z%]*\d{4}`)

func (s *scope) call(e *hclsyntax.FunctionCallExpr, at Place) *Value {
	if e.Name == "try" || e.Name == "can" {
		return s.try(e, at)
	}
	args := s.evalAll(e.Args)
	if last := len(args) - 1; e.ExpandFinal && last >= 0 {
		if args[last].Kind != List || args[last].open {
			return unknownAt(at, "…")
		}
		args = append(args[:last:last], args[last].Items...)
	}
	switch {
	case slices.ContainsFunc(args, hasFailed):
		return failure(at)
	case e.Name == "merge":
		return s.merge(args, at)
	case len(args) == 0 || !s.spend(len(args), at):
		return unknownAt(at, "…")
	}
	if f, ok := libraryFunctions[e.Name]; ok {
		// What they would make is paid for first.
		if !s.spend(growth(e.Name, args), at) || e.Name == "replace" && len(args) > 1 && strings.HasPrefix(args[1].Text(), "/") {
			return unknownAt(at, "…")
		}
		return s.library(f, args, at)
	}
	if v := s.structural(e.Name, args, at); v != nil {
		return v
	}
	v := unknownAt(at, "…")
	v.From, v.weight = args, listOf(args, at).weight
	return v
}

// growth bounds the size of a result that may be far larger than the arguments.
func growth(name string, args []*Value) int {
	size := 1
	switch name {
	case "setproduct":
		for _, arg := range args {
			size = min(size*len(arg.Items), maxSteps+1)
		}
		return size * len(args)
	case "replace":
		return strings.Count(args[0].Text(), args[min(1, len(args)-1)].Text()) * len(args[len(args)-1].Text()) / textPerStep
	case "join":
		return args[len(args)-1].weight * len(args[0].Text()) / textPerStep
	case "split", "csvdecode":
		return len(args[len(args)-1].Text())
	case "format":
		if wideFormat.MatchString(args[0].Text()) {
			return maxSteps + 1
		}
		return strings.Count(args[0].Text(), "%") * (listOf(args[1:], Place{}).weight + 1)
	}
	return size
}

func (s *scope) library(f function.Function, args []*Value, at Place) *Value {
	converted := make([]cty.Value, len(args))
	for i, arg := range args {
		if hasFailed(arg) {
			return arg
		}
		param := f.VarParam()
		if params := f.Params(); i < len(params) {
			param = &params[i]
		}
		if param == nil || !s.spend(arg.weight, at) {
			return unknownAt(at, "…")
		}
		v, whole := arg.toCty()
		var err error
		if converted[i], err = convert.Convert(v, param.Type); err != nil || !whole || !isTame(converted[i]) {
			return unknownAt(at, "…")
		}
	}
	result, err := f.Call(converted)
	if err != nil {
		return unknownAt(at, "…")
	}
	// A conversion keeps the line of its argument.
	if len(args) == 1 && args[0].Kind == Scalar {
		at = args[0].At
	}
	v := tame(fromCty(result, at))
	s.spend(v.weight, at)
	return v
}

func isTame(v cty.Value) bool {
	return v.Type() != cty.Number || v.IsNull() || tame(scalarOf(v, Place{})).Known()
}

func (s *scope) try(e *hclsyntax.FunctionCallExpr, at Place) *Value {
	for _, arg := range e.Args {
		switch v := s.eval(arg); {
		case e.Name == "can" && v.Kind != Unknown:
			return scalarOf(cty.BoolVal(!hasFailed(v)), at)
		case !hasFailed(v):
			return v
		}
	}
	return failure(at)
}

func (s *scope) merge(args []*Value, at Place) *Value {
	fields, open := map[string]*Value{}, false
	for _, arg := range args {
		if arg.Open() {
			open = true
			s.blur(fields, at)
		}
		if s.spend(len(arg.fields), at) {
			maps.Copy(fields, arg.fields)
		}
	}
	return objectOf(fields, open, at)
}

// structural evaluates the functions that keep what is known of their arguments, with its lines. It returns nil if it cannot.
func (s *scope) structural(name string, args []*Value, at Place) *Value {
	first := args[0]
	switch name {
	case "tomap", "sensitive", "nonsensitive":
		return first
	case "lookup":
		if v := index(first, args[min(1, len(args)-1)], at); !hasFailed(v) || len(args) != 3 || first.Kind != Object {
			return v
		}
		return args[2]
	case "coalesce":
		for _, arg := range args {
			if arg.Kind != Null && (arg.Kind != Scalar || arg.Text() != "") {
				return arg
			}
		}
		return failure(at)
	case "length":
		if first.Kind == Scalar {
			return s.library(stdlib.StrlenFunc, args, at)
		} else if !first.Open() && first.Kind != Null && !first.set || first.set && !slices.ContainsFunc(first.Items, isUnknown) {
			return numberOf(len(first.Items)+len(first.fields), at)
		}
	case "element":
		if n, ok := args[len(args)-1].integer(); ok && n >= 0 && len(first.Items) > 0 && (!first.open || n == 0) {
			return first.Items[n%len(first.Items)]
		}
	case "one":
		if len(first.Items) == 1 {
			return first.Items[0]
		}
	case "keys", "values":
		if keys, values, known := s.elements(first, at); known && name == "keys" {
			return listOf(keys, at)
		} else if known {
			return listOf(values, at)
		}
	case "toset", "distinct":
		return s.distinct(first, name == "toset", at)
	case "concat", "tolist":
		return s.flatten(args, 1, at)
	case "flatten":
		return s.flatten(args, maxReferences, at)
	case "file", "templatefile":
		return s.file(args, at)
	case "jsondecode", "yamldecode":
		return s.decode(first, at)
	}
	return nil
}

func isUnknown(v *Value) bool { return !v.Known() }

func (s *scope) distinct(list *Value, set bool, at Place) *Value {
	if list.Kind != List || list.open || !s.spend(len(list.Items), at) {
		return nil
	}
	var items []*Value
	seen := map[string]bool{}
	for _, item := range list.Items {
		if item.Kind != Scalar || !seen[item.Text()] {
			items, seen[item.Text()] = append(items, item), true
		}
	}
	if set {
		slices.SortStableFunc(items, func(a, b *Value) int { return strings.Compare(a.Text(), b.Text()) })
	}
	v := listOf(items, at)
	v.set = set
	return v
}

func (s *scope) flatten(lists []*Value, levels int, at Place) *Value {
	var items []*Value
	for _, v := range lists {
		switch {
		case (!v.Known() || v.Kind == List && v.open) && levels > 0 || !s.spend(1, at):
			return nil // It may be a list of any length.
		case v.Kind == List && levels > 0:
			below := s.flatten(v.Items, levels-1, at)
			if below == nil {
				return nil
			}
			items = append(items, below.Items...)
		default:
			items = append(items, v)
		}
	}
	return listOf(items, at)
}

// file reads a file that is among the inputs, and fills it in if there are variables.
func (s *scope) file(args []*Value, at Place) *Value {
	path := filepath.FromSlash(args[0].Text())
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.root.dir, path)
	}
	if args[0].Kind != Scalar {
		return nil
	}
	text, ok := s.files.Text(path)
	if !ok || !s.spend(len(text)/textPerStep, at) {
		return nil
	}
	if len(args) == 1 {
		s.used(path)
		return textOf(text, Place{path, 1})
	}
	if err := checkNesting(text, path, hclsyntax.LexTemplate); err != nil {
		s.stop(err.At, err.Cause)
	}
	if s.err != nil || args[1].Kind != Object {
		return nil
	}
	template, problems := hclsyntax.ParseTemplate([]byte(text), path, hcl.InitialPos)
	if problems.HasErrors() {
		return nil
	}
	inner := &scope{instance: s.instance}
	for name, v := range args[1].fields {
		inner = inner.with(name, v)
	}
	s.used(path)
	return inner.eval(template)
}

func (s *scope) decode(text *Value, at Place) *Value {
	if text.Kind != Scalar || !s.spend(len(text.Text())/4, at) {
		return nil
	}
	// A text that does not start a file gets the lines that it has there.
	roots, err := yamltree.Parse(strings.Repeat("\n", max(text.At.Line-1, 0)) + text.Text())
	if err != nil || len(roots) != 1 {
		return nil
	}
	return FromYAML(roots[0], nil, text.At.File)
}
