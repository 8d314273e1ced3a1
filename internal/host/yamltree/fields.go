package yamltree

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host/spelling"
)

// Field is a value, with the key and the line that it stands under.
type Field struct {
	Key   string
	Line  int
	Value *yaml.Node
}

// Fields reads a mapping in one of ackcheck's own files, where a slip must not
// pass. Each key, as spelt by spell, must come once and be among the known, if
// any are given. It returns the fields that are in order, and the first fault.
func Fields(n *yaml.Node, spell func(string) string, known ...string) (fields []Field, fault *Error) {
	seen := map[string]bool{}
	for _, p := range Pairs(n) {
		key, line := spell(p.Key.Value), p.Key.Line
		joined := strings.Contains(key, ":")
		switch {
		case !joined && !seen[key] && (known == nil || slices.Contains(known, key)):
			fields = append(fields, Field{key, line, p.Value})
		case fault != nil:
		case joined:
			fault = &Error{Line: line, Cause: fmt.Sprintf("unknown key %.60q; put a space after the colon", key)}
		case seen[key]:
			fault = &Error{Line: line, Cause: fmt.Sprintf("%.60q is given twice", key)}
		default:
			fault = &Error{Line: line, Cause: spelling.Unknown("key", key, known).Error(), UnknownKey: key}
		}
		seen[key] = true
	}
	return fields, fault
}

// Find returns the value under a key, or nil.
func Find(fields []Field, key string) *yaml.Node {
	for _, f := range fields {
		if f.Key == key {
			return f.Value
		}
	}
	return nil
}
