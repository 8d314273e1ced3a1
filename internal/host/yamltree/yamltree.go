// Package yamltree parses YAML into nodes that are safe to walk: their depth
// and their size, with aliases expanded, are bounded.
package yamltree

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxDepth is the deepest nesting that is read.
	maxDepth = 64
	// maxAliased is how many nodes the aliases of one text may stand for.
	maxAliased = 200_000
)

// Error is a fault in the text.
type Error struct {
	Line  int
	Cause string
	// UnknownKey is set if that is the fault.
	UnknownKey string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse returns the root of each document that is not empty. In the result an
// alias is replaced by the node that it names.
func Parse(text string) ([]*yaml.Node, *Error) {
	var roots []*yaml.Node
	var r resolver
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxError(err)
		}
		if err := r.measure(&doc, 0, 0); err != nil {
			return nil, err
		}
		replaceAliases(&doc)
		if len(doc.Content) == 1 && !IsNull(doc.Content[0]) {
			roots = append(roots, doc.Content[0])
		}
	}
}

var (
	located = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	// The library quotes an unknown alias, which may be a password that starts with "*".
	quoted = regexp.MustCompile(` '.{2,}'`)
)

func syntaxError(err error) *Error {
	e := &Error{Line: 1, Cause: err.Error()}
	if m := located.FindStringSubmatch(e.Cause); m != nil {
		line, _ := strconv.Atoi(m[1])
		e.Line, e.Cause = max(line, 1), m[2]
	}
	if strings.Contains(e.Cause, "anchor") {
		e.Cause = quoted.ReplaceAllString(e.Cause, "")
	}
	if strings.Contains(e.Cause, "cannot start any token") {
		e.Cause += " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	}
	e.Cause = "not valid YAML: " + e.Cause
	return e
}

type resolver struct{ aliased int }

// measure walks n as a reader would. aliasLine is that of the alias being expanded, or 0.
func (r *resolver) measure(n *yaml.Node, depth, aliasLine int) *Error {
	if n.Kind == yaml.AliasNode {
		if aliasLine == 0 {
			aliasLine = n.Line
		}
		n = n.Alias
	}
	if aliasLine != 0 {
		r.aliased++
		if r.aliased > maxAliased {
			return &Error{Line: aliasLine, Cause: fmt.Sprintf("aliases expand to more than the limit of %d values", maxAliased)}
		}
	}
	if depth > maxDepth {
		return &Error{Line: n.Line, Cause: fmt.Sprintf("nesting is deeper than the limit of %d levels", maxDepth)}
	}
	for _, child := range n.Content {
		if err := r.measure(child, depth+1, aliasLine); err != nil {
			return err
		}
	}
	return nil
}

func replaceAliases(n *yaml.Node) {
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		} else {
			replaceAliases(child)
		}
	}
}

// IsNull reports whether the node is absent or holds no value.
func IsNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// Pair is one entry of a mapping.
type Pair struct{ Key, Value *yaml.Node }

// Pairs returns a mapping's own entries in order, then those that it merges in
// with "<<" and does not override. Anything but a mapping has none.
func Pairs(n *yaml.Node) []Pair {
	if n == nil || n.Kind != yaml.MappingNode {
		return nil
	}
	pairs := make([]Pair, 0, len(n.Content)/2)
	var merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		switch key, value := n.Content[i], n.Content[i+1]; {
		case key.Tag != "!!merge" || value.Kind == yaml.ScalarNode:
			pairs = append(pairs, Pair{key, value})
		case value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			merged = append(merged, value)
		}
	}
	if merged == nil {
		return pairs
	}
	seen := map[string]bool{}
	for _, p := range pairs {
		seen[p.Key.Value] = true
	}
	for _, m := range merged {
		for _, p := range Pairs(m) {
			if !seen[p.Key.Value] {
				seen[p.Key.Value] = true
				pairs = append(pairs, p)
			}
		}
	}
	return pairs
}
