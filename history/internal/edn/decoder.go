// Package edn reads a stream of EDN values as Clojure prints them, which is
// more than the EDN specification allows: records, ratios, hexadecimal numbers,
// namespaced maps and Java objects. It finds the structure and leaves atoms as
// text, so that what a caller does not look at cannot be a reason to fail.
package edn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Limits on one form, set far above an operation that holds a stack trace.
const (
	MaxDepth = 128
	MaxBytes = 32 << 20
)

// ErrCutOff says that the input ended inside a form.
var ErrCutOff = errors.New("the input ends inside a form")

// Decoder reads forms for Each. A vector or list at the top level stands
// for its items, so that it need not fit in memory.
type Decoder struct {
	r   io.Reader
	buf []byte
	eof bool
	// room is the size of the next buffer. It starts small, so that a short text stays cheap.
	room int
	// The tree's text is the unread part of buf. It starts with the current form, which is size bytes long.
	tree
	size int
	line int
	// closer ends the top-level vector or list, if one is open.
	closer byte
}

// NewDecoder reads from r, whose first line has the given number.
func NewDecoder(r io.Reader, line int) *Decoder {
	return &Decoder{r: r, line: line, room: 4 << 10}
}

// Rest returns the unfinished form, after ErrCutOff.
func (d *Decoder) Rest() []byte { return d.text }

// parse makes the next form the decoder's tree. It asks for more text with io.ErrShortBuffer.
func (d *Decoder) parse() error {
	for {
		d.advance(d.skipSpace(d.size))
		d.size, d.nodes = 0, d.nodes[:0]
		size, err := d.scan()
		switch {
		case err == nil:
			if d.size = size; len(d.nodes) > 0 {
				return nil
			}
		case !errors.Is(err, ErrCutOff):
			d.advance(size)
			return err
		case !d.eof:
			return io.ErrShortBuffer
		case len(d.text) == 0 && d.closer == 0:
			return io.EOF
		default:
			return ErrCutOff
		}
	}
}

// Leading parses the first n forms of a whole text, and returns the first, from which Next leads to the others.
func (d *Decoder) Leading(text []byte, n int) (first Form, rest []byte, err error) {
	d.text, d.eof, d.nodes = text, true, d.nodes[:0]
	at := 0
	for range n {
		if at, err = d.form(at, 0); err != nil {
			return Form{}, nil, err
		}
	}
	return d.root(), text[at:], nil
}

// scan measures what comes next at the top level, and leaves nodes only if that is a form.
func (d *Decoder) scan() (size int, err error) {
	if len(d.text) == 0 {
		return 0, ErrCutOff
	}
	switch c := d.text[0]; {
	case d.closer == 0 && (c == '[' || c == '('):
		d.closer = closerOf(c)
		return 1, nil
	case d.closer != 0 && c == d.closer:
		d.closer = 0
		return 1, nil
	}
	return d.item(0, 0)
}

func (d *Decoder) advance(n int) {
	d.line += bytes.Count(d.text[:n], []byte{'\n'})
	d.text = d.text[n:]
}

// fill reads more. The buffer doubles around a long form, so parsing it again after each fill stays linear.
func (d *Decoder) fill() error {
	if len(d.text) >= MaxBytes {
		return fmt.Errorf("the form that starts here is longer than the limit of %d MiB, or is never closed", MaxBytes>>20)
	}
	if len(d.text) > len(d.buf)/2 && len(d.buf) < MaxBytes {
		d.buf = make([]byte, min(2*len(d.buf), MaxBytes))
	}
	kept := copy(d.buf, d.text)
	n, err := io.ReadFull(d.r, d.buf[kept:])
	d.text = d.buf[:kept+n]
	if d.eof = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); d.eof {
		return nil
	}
	return err
}
