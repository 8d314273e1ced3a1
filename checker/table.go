package checker

import "math/bits"

// table numbers keys 0, 1, 2 and so on, in the order in which they are added.
// A key goes in the cell that its low bits name, so a run of neighbouring keys
// costs no hashing however large they are. Keys that collide go in a map.
type table struct {
	cells    []int32 // a key's number plus one, or 0
	keys     []int64
	overflow map[int64]int32
}

// reset empties the table, in time proportional to what it held, and makes room for about n keys.
func (t *table) reset(n int) {
	if len(t.cells) <= n {
		t.cells = make([]int32, 2<<bits.Len(uint(n)))
	} else {
		for _, key := range t.keys {
			*t.cell(key) = 0
		}
	}
	t.keys, t.overflow = t.keys[:0], nil
}

func (t *table) cell(key int64) *int32 { return &t.cells[key&int64(len(t.cells)-1)] }

// peek returns the number of a key that is in its own cell, or -1. Unlike add, it is small enough to be inlined.
func (t *table) peek(key int64) int32 {
	if id := *t.cell(key) - 1; id >= 0 && t.keys[id] == key {
		return id
	}
	return -1
}

// add returns the number of a key, and whether the key is new.
func (t *table) add(key int64) (id int32, added bool) {
	cell, next := t.cell(key), int32(len(t.keys))
	switch {
	case *cell == 0:
		*cell = next + 1
	case t.keys[*cell-1] == key:
		return *cell - 1, false
	default:
		if id, ok := t.overflow[key]; ok {
			return id, false
		}
		if t.overflow == nil {
			t.overflow = map[int64]int32{}
		}
		t.overflow[key] = next
	}
	t.keys = append(t.keys, key)
	return next, true
}
