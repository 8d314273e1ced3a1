package edn

import (
	"errors"
	"io"
	"slices"
	"sync/atomic"
)

const (
	batchBytes   = 128 << 10
	batchesAhead = 16
)

// batch is the forms that one buffer holds.
type batch[T any] struct {
	buf   []byte
	nodes []node
	forms []located
	// values has those of the first forms, and unread says why the next has none.
	values []T
	unread error
}

type located struct {
	tree
	line int
}

// Each parses each form, has read make a value of it, and gives visit those values in order. The
// three work on goroutines of their own. It ends with the first error and its line, which is io.EOF at best.
func Each[T any](d *Decoder, read func(*T, Form) error, visit func(value *T, line int) error) (line int, err error) {
	free, parsed, valued := make(chan *batch[T], batchesAhead), make(chan *batch[T], batchesAhead), make(chan *batch[T], batchesAhead)
	for range batchesAhead {
		free <- &batch[T]{}
	}
	go func() {
		for b := range parsed {
			b.read(read)
			valued <- b
		}
		close(valued)
	}()
	var refused atomic.Bool
	visited := make(chan error)
	go func() {
		var err error
		for b := range valued {
			if err == nil {
				line, err = b.visit(visit)
			}
			refused.Store(err != nil)
			free <- b
		}
		visited <- err
	}()
	for ; err == nil && !refused.Load(); d.room = min(2*d.room, batchBytes) {
		b := <-free
		err = b.fill(d)
		parsed <- b
	}
	close(parsed)
	if refusal := <-visited; refusal != nil {
		return line, refusal
	}
	return d.line, err
}

// fill fills the batch's buffer once, and takes every form that is whole in it.
func (b *batch[T]) fill(d *Decoder) error {
	if size := max(d.room, len(d.text)); len(b.buf) < size {
		b.buf, b.nodes = make([]byte, size), make([]node, min(size, batchBytes)/4)
	}
	d.buf, d.nodes, b.forms = b.buf, b.nodes[:0], b.forms[:0]
	err := d.fill()
	for b.buf = d.buf; err == nil; {
		if err = d.parse(); err == nil {
			b.forms = append(b.forms, located{d.tree, d.line})
			d.nodes = d.nodes[len(d.nodes):]
		}
	}
	if errors.Is(err, io.ErrShortBuffer) {
		return nil
	}
	return err
}

func (b *batch[T]) read(read func(*T, Form) error) {
	b.values = slices.Grow(b.values[:0], len(b.forms))[:len(b.forms)]
	clear(b.values)
	for i := range b.forms {
		if b.unread = read(&b.values[i], b.forms[i].root()); b.unread != nil {
			b.values = b.values[:i]
			return
		}
	}
}

func (b *batch[T]) visit(visit func(*T, int) error) (line int, err error) {
	for i := range b.values {
		if err := visit(&b.values[i], b.forms[i].line); err != nil {
			return b.forms[i].line, err
		}
	}
	if len(b.values) < len(b.forms) {
		return b.forms[len(b.values)].line, b.unread
	}
	return 0, nil
}
