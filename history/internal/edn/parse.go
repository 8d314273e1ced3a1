package edn

import (
	"bytes"
	"errors"
	"fmt"
)

// The methods here take an offset into Decoder.text and return the one after
// what they parsed, or that of an error. ErrCutOff asks for more text.

type class uint8

const (
	letter class = iota // anything that may stand inside an atom
	space
	delimiter
	control
)

var classes = func() (classes [256]class) {
	for c := range ' ' {
		classes[c] = control
	}
	for _, c := range " \t\r\n\f," {
		classes[c] = space
	}
	for _, c := range `()[]{}";` {
		classes[c] = delimiter
	}
	return classes
}()

var errTooDeep = fmt.Errorf("forms nest deeper than the limit of %d", MaxDepth)

func closerOf(opener byte) byte {
	if opener == '(' {
		return ')'
	}
	return opener + 2 // In ASCII, ] and } lie two after [ and {.
}

// item parses a form, or something that leaves none: a comment, metadata or a discarded form.
func (d *Decoder) item(at, depth int) (int, error) {
	if depth >= MaxDepth {
		return at, errTooDeep
	}
	switch c := d.text[at]; c {
	case '[', '(':
		return d.collection(Sequence, at, at, depth)
	case '{':
		return d.collection(Map, at, at, depth)
	case ']', ')', '}':
		return at, fmt.Errorf("unexpected %c", c)
	case '"':
		return d.quoted(at, at)
	case ';':
		return d.comment(at)
	case '^':
		return d.discard(at+1, depth)
	case '#':
		return d.dispatch(at, depth)
	case '\\':
		return d.atom(at, at+2)
	default:
		return d.atom(at, at)
	}
}

// form parses up to the end of the next form.
func (d *Decoder) form(at, depth int) (_ int, err error) {
	for before := len(d.nodes); len(d.nodes) == before && err == nil; {
		if at = d.skipSpace(at); at == len(d.text) {
			return at, ErrCutOff
		}
		at, err = d.item(at, depth)
	}
	return at, err
}

func (d *Decoder) skipSpace(at int) int {
	for at < len(d.text) && classes[d.text[at]] == space {
		at++
	}
	return at
}

func (d *Decoder) leaf(kind Kind, start, end int) (int, error) {
	d.nodes = append(d.nodes, node{int32(start), int32(end), int32(len(d.nodes) + 1), kind})
	return end, nil
}

func (d *Decoder) open(kind Kind, start int) int {
	d.nodes = append(d.nodes, node{start: int32(start), kind: kind})
	return len(d.nodes) - 1
}

func (d *Decoder) close(i, end int) {
	d.nodes[i].end, d.nodes[i].after = int32(end), int32(len(d.nodes))
}

func (d *Decoder) collection(kind Kind, start, opener, depth int) (at int, err error) {
	self, closer := d.open(kind, start), closerOf(d.text[opener])
	for at = opener + 1; err == nil; at, err = d.item(at, depth+1) {
		if depth+1 < MaxDepth {
			at = d.plainAtoms(at)
		}
		if at = d.skipSpace(at); at == len(d.text) {
			return at, ErrCutOff
		}
		if d.text[at] == closer {
			d.close(self, at+1)
			return at + 1, nil
		}
	}
	return at, err
}

// plainAtoms takes keywords and numbers, which are most of a history, without a call for each. It leaves all else to item.
func (d *Decoder) plainAtoms(at int) int {
	text, nodes := d.text, d.nodes
	for at < len(text) {
		c := text[at]
		if c == ' ' || c == ',' {
			at++
			continue
		}
		if c-'0' > ':'-'0' {
			break
		}
		end := at + 1
		for end < len(text) && classes[text[end]] == letter {
			end++
		}
		if end == len(text) || classes[text[end]] == control {
			break
		}
		nodes = append(nodes, node{int32(at), int32(end), int32(len(nodes) + 1), Atom})
		at = end
	}
	d.nodes = nodes
	return at
}

// word finds the end of a run of letters.
func (d *Decoder) word(at int) (int, error) {
	text := d.text
	for at < len(text) && classes[text[at]] == letter {
		at++
	}
	switch {
	case at > len(text), at == len(text) && !d.eof:
		return len(text), ErrCutOff
	case at < len(text) && classes[text[at]] == control:
		return at, fmt.Errorf("unexpected control character %#02x", text[at])
	}
	return at, nil
}

func (d *Decoder) atom(start, from int) (int, error) {
	end, err := d.word(from)
	if err != nil {
		return end, err
	}
	return d.leaf(Atom, start, end)
}

func (d *Decoder) quoted(start, quote int) (int, error) {
	for at := quote + 1; at < len(d.text); at++ {
		switch d.text[at] {
		case '\\':
			at++
		case '"':
			return d.leaf(String, start, at+1)
		}
	}
	return len(d.text), ErrCutOff
}

func (d *Decoder) comment(at int) (int, error) {
	if n := bytes.IndexAny(d.text[at:], "\r\n"); n >= 0 {
		return at + n, nil
	}
	if d.eof {
		return len(d.text), nil
	}
	return len(d.text), ErrCutOff
}

func (d *Decoder) discard(at, depth int) (int, error) {
	before := len(d.nodes)
	at, err := d.form(at, depth+1)
	d.nodes = d.nodes[:before]
	return at, err
}

// dispatch parses what starts with #.
func (d *Decoder) dispatch(at, depth int) (int, error) {
	if at+1 == len(d.text) {
		return len(d.text), ErrCutOff
	}
	switch d.text[at+1] {
	case '{', '(':
		return d.collection(Sequence, at, at+1, depth)
	case '"':
		return d.quoted(at, at+1)
	case '_':
		return d.discard(at+2, depth)
	case '#', '\'':
		return d.atom(at, at+2)
	case '<':
		return d.unreadable(at)
	}
	end, err := d.word(at + 1)
	if err != nil {
		return end, err
	}
	if end == at+1 {
		return at, errors.New("# is not followed by a tag")
	}
	self := d.open(Tagged, at)
	end, err = d.form(end, depth+1)
	d.close(self, end)
	return end, err
}

// unreadable parses #<...>, which some libraries print for their objects.
func (d *Decoder) unreadable(start int) (int, error) {
	open := 0
	for at := start; at < len(d.text); at++ {
		switch d.text[at] {
		case '\n':
			return start, errors.New("#< is not closed on its line")
		case '<':
			open++
		case '>':
			if open--; open == 0 {
				return d.leaf(Atom, start, at+1)
			}
		}
	}
	return len(d.text), ErrCutOff
}
