package history

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
	"time"
)

// Limits on a file, which keep a small gzip file from filling memory without end.
const (
	maxOps     = 50_000_000
	maxRecords = 200_000_000
	maxLines   = math.MaxInt32
)

// Memory is taken in blocks, because a slice that grows holds its old and its new copy at once.
// Those of operations double, so that once they are freed the checker's long slices fit in them.
const (
	recordsPerBlock = 1 << 12
	opsPerCopy      = 1 << 16
)

// builder gathers operations in any order, and makes a History of them.
type builder struct {
	history                     History
	clients, partitions, values namer

	// announced is how many operations the file says it has, or 0.
	announced int
	// The operations are in head, and then in blocks.
	head      []Op
	blocks    [][]Op
	ops       int
	records   int
	free      []Record
	unordered bool
	lastCall  time.Duration
}

func newBuilder() *builder { return &builder{values: namer{wide: true}} }

// add stores op, with a copy of its records.
func (b *builder) add(op Op, line int) error {
	switch b.records += len(op.Records); {
	case b.ops == maxOps:
		return fmt.Errorf("the history has more than the limit of %d operations", maxOps)
	case b.records > maxRecords:
		return fmt.Errorf("the history's reads hold more than the limit of %d records", maxRecords)
	case line > maxLines:
		return fmt.Errorf("the file has more than the limit of %d lines", maxLines)
	}
	op.Line, op.Records = int32(line), b.keep(op.Records)
	b.unordered = b.unordered || b.ops > 0 && op.Call < b.lastCall
	b.lastCall = op.Call
	b.store(op)
	return nil
}

func (b *builder) store(op Op) {
	// A file is taken at its word, which saves copying it all, once it has shown a fair part of what it announced.
	if b.announced > 0 && b.ops == b.announced/16 {
		b.head = make([]Op, 0, b.announced)
		b.gather()
	}
	if len(b.head) < cap(b.head) {
		b.head = append(b.head, op)
	} else {
		if block, _ := place(b.ops - len(b.head)); block == len(b.blocks) {
			b.blocks = append(b.blocks, make([]Op, 0, 1<<block))
		}
		last := &b.blocks[len(b.blocks)-1]
		*last = append(*last, op)
	}
	b.ops++
}

// gather moves the blocks to the head.
func (b *builder) gather() {
	b.head = slices.Grow(b.head, b.ops-len(b.head))
	for _, block := range b.blocks {
		b.head = append(b.head, block...)
	}
	b.blocks = nil
}

func (b *builder) keep(records []Record) []Record {
	switch n := len(records); {
	case n == 0:
		return nil
	case n > recordsPerBlock/8:
		return slices.Clone(records)
	case n > len(b.free):
		b.free = make([]Record, recordsPerBlock)
	}
	n := copy(b.free, records)
	kept := b.free[:n:n]
	b.free = b.free[n:]
	return kept
}

// op returns the i-th operation that was added.
func (b *builder) op(i int) *Op {
	if i < len(b.head) {
		return &b.head[i]
	}
	block, at := place(i - len(b.head))
	return &b.blocks[block][at]
}

// place finds the i-th operation of the blocks.
func place(i int) (block, at int) {
	block = bits.Len(uint(i+1)) - 1
	return block, i + 1 - 1<<block
}

// finish returns the history, in the order of calls. Calls that tie keep the order in which they were added.
func (b *builder) finish() *History {
	h := b.history
	h.Names = Names{b.clients.names, b.partitions.names, b.values.names}
	if !b.unordered {
		b.gather()
		h.Ops = b.head
		return &h
	}
	order := b.byCall()
	h.Ops = make([]Op, b.ops)
	var copying sync.WaitGroup
	for from := 0; from < b.ops; from += opsPerCopy {
		copying.Go(func() {
			for i := from; i < min(from+opsPerCopy, b.ops); i++ {
				h.Ops[i] = *b.op(order[i].op)
			}
		})
	}
	copying.Wait()
	return &h
}

type called struct {
	at time.Duration
	op int
}

// byCall sorts by insertion for as long as that is cheap, since files list operations nearly in order, as they return.
func (b *builder) byCall() []called {
	order, moves := make([]called, b.ops), 32*b.ops
	for i := range order {
		next, at := called{b.op(i).Call, i}, i
		for ; at > 0 && order[at-1].at > next.at && moves > 0; at-- {
			order[at] = order[at-1]
			moves--
		}
		order[at] = next
	}
	if moves == 0 {
		slices.SortFunc(order, func(a, b called) int { return cmp.Or(cmp.Compare(a.at, b.at), a.op-b.op) })
	}
	return order
}
