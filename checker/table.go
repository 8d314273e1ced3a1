package checker

import "math/bits"

// table numbers keys 0, 1, 2 and so on, in the order in which they are added.
// Keys near the first one get neighbouring cells, however large they are, and
// the others are scattered. Keys that collide go in a map.
type table struct {
	cells    []int32 // a key's number plus one, or 0
	keys     []int64
	overflow map[int64]int32
	// base is the lowest key that counts as near, and there are 1<<bits cells.
	base int64
	bits uint8
}

// reset empties the table, in time proportional to what it held, and makes room for about n keys.
func (t *table) reset(n int) {
	if len(t.cells) <= n {
		t.bits = uint8(bits.Len(uint(n)) + 1)
		t.cells = make([]int32, 1<<t.bits)
	} else {
		for _, key := range t.keys {
			*t.cell(key) = 0
		}
	}
	t.keys, t.overflow = t.keys[:0], nil
}

func (t *table) cell(key int64) *int32 {
	const golden = 0x9e3779b97f4a7c15
	distance := uint64(key - t.base)
	return &t.cells[(distance+distance>>(t.bits%64)*golden>>32)&uint64(len(t.cells)-1)]
}

// peek returns the number of a key that is in its own cell, or -1. Unlike add, it is small enough to be inlined.
func (t *table) peek(key int64) int32 {
	if id := *t.cell(key) - 1; id >= 0 && t.keys[id] == key {
		return id
	}
	return -1
}

// add returns the number of a key, and whether the key is new.
func (t *table) add(key int64) (id int32, added bool) {
	if len(t.keys) == 0 {
		t.base = key - int64(len(t.cells)/2)
	}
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
