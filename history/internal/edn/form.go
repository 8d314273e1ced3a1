package edn

import (
	"github.com/ackcheck/ackcheck/history/internal/decimal"
)

// Kind is the shape of a Form.
type Kind uint8

// The kinds of form.
const (
	Absent   Kind = iota // past the last item of a collection
	Atom                 // nil, a boolean, number, character, keyword or symbol
	String               // also a regular expression
	Sequence             // a vector, list or set
	Map
	Tagged
)

// node is a form as offsets into the text of the outermost one. Its items follow it in its tree's nodes.
type node struct {
	start, end int32
	// after indexes the first node that is not inside this one.
	after int32
	kind  Kind
}

// tree is a form that is inside no other.
type tree struct {
	text  []byte
	nodes []node
}

func (t *tree) root() Form { return Form{t, 0, int32(len(t.nodes))} }

// Form is one EDN value. It is good until its visit ends. The zero Form is Absent.
type Form struct {
	d *tree
	// at indexes the form's node, and limit the node after its parent.
	at, limit int32
}

// Kind returns the form's shape.
func (f Form) Kind() Kind {
	if f.at >= f.limit {
		return Absent
	}
	return f.d.nodes[f.at].kind
}

// Text returns the form as it was written.
func (f Form) Text() []byte {
	if f.at >= f.limit {
		return nil
	}
	n := &f.d.nodes[f.at]
	return f.d.text[n.start:n.end]
}

// First returns a collection's first item, or the form under a tag. A map's items are its keys and values in turn.
func (f Form) First() Form {
	if f.at >= f.limit {
		return Form{}
	}
	return Form{f.d, f.at + 1, f.d.nodes[f.at].after}
}

// Next returns the following item of the same collection.
func (f Form) Next() Form {
	if f.at >= f.limit {
		return Form{}
	}
	return Form{f.d, f.d.nodes[f.at].after, f.limit}
}

// Pairs yields the text of each key of a map, and its value, which is Absent if the last key has none.
func (f Form) Pairs(yield func(key []byte, value Form) bool) {
	text, nodes := f.d.text, f.d.nodes[:f.d.nodes[f.at].after]
	limit := int32(len(nodes))
	for at := f.at + 1; at < limit; at = nodes[at].after {
		key := &nodes[at]
		if at = key.after; !yield(text[key.start:key.end], Form{f.d, at, limit}) || at == limit {
			return
		}
	}
}

// Is reports whether the form is this keyword or symbol, which is given in lower case, in any case.
func (f Form) Is(word string) bool {
	text := f.Text()
	const lower = 'a' - 'A'
	if len(text) != len(word) {
		return false
	}
	for i, c := range text {
		if c != word[i] && (c < 'A' || c > 'Z' || c+lower != word[i]) {
			return false
		}
	}
	return true
}

// Nil reports whether the form is nil or absent.
func (f Form) Nil() bool { return f.at >= f.limit || f.Is("nil") }

// Int returns the form's value if it is a decimal integer that fits 64 bits.
func (f Form) Int() (n int64, ok bool) {
	text := f.Text()
	if len(text) == 0 || text[0] > '9' {
		return 0, false
	}
	if text[len(text)-1] == 'N' {
		text = text[:len(text)-1]
	}
	return decimal.Parse(text)
}
