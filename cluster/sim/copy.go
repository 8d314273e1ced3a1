package sim

import (
	"fmt"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/ackcheck/ackcheck/cluster"
)

// copier makes deep copies, so that no memory is shared through a disk or a message. It
// works on addresses, because reflection alone cannot set an unexported field.
type copier struct {
	layouts map[reflect.Type]*layout
	// copies has what the value in hand has led to so far, which keeps its cycles.
	copies copies
	// spare is memory for small values without pointers, which are too many to allocate one by one.
	spare []uint64
}

// original is an array of values in memory, or a map.
type original struct {
	at     unsafe.Pointer
	layout *layout
	length int
}

// copies maps originals to their copies. Most values have so few that a list is quicker than a map.
type copies struct {
	few  []copied
	more map[original]unsafe.Pointer
}

type copied struct {
	original
	to unsafe.Pointer
}

func (c *copies) find(o original) unsafe.Pointer {
	for i := range c.few {
		if c.few[i].original == o {
			return c.few[i].to
		}
	}
	if c.more == nil {
		return nil
	}
	return c.more[o]
}

func (c *copies) add(o original, to unsafe.Pointer) {
	switch {
	case len(c.few) < 32:
		c.few = append(c.few, copied{o, to})
	case c.more == nil:
		c.more = map[original]unsafe.Pointer{o: to}
	default:
		c.more[o] = to
	}
}

// layout says where a type holds references.
type layout struct {
	typ  reflect.Type
	kind reflect.Kind
	size uintptr
	// refers says that an assignment would share memory which could change.
	refers bool
	// numeric says that the collector need not look inside.
	numeric   bool
	key, elem *layout
	// fields are those of a struct that refer.
	fields []field
}

type field struct {
	offset uintptr
	*layout
}

func newCopier() *copier {
	return &copier{layouts: map[reflect.Type]*layout{}}
}

// isRuntimeData reports whether a type describes data and holds none. Such values are compared by address.
func isRuntimeData(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	path := t.PkgPath()
	return t == reflect.TypeFor[time.Location]() || path == "reflect" || path == "unique" ||
		strings.HasPrefix(path, "google.golang.org/protobuf/internal/")
}

// keepsIdentity reports whether a copy would not do for the original, as with io.EOF.
func keepsIdentity(t reflect.Type) bool {
	isError := t.Kind() == reflect.Pointer && t.Implements(reflect.TypeFor[error]())
	return isError || t == reflect.TypeFor[*Call]() || isRuntimeData(t)
}

func (c *copier) layoutOf(t reflect.Type) *layout {
	if l := c.layouts[t]; l != nil {
		return l
	}
	l := &layout{typ: t, kind: t.Kind(), size: t.Size()}
	c.layouts[t] = l
	if l.size == 0 || keepsIdentity(t) {
		return l
	}
	switch l.kind {
	case reflect.String:
	case reflect.Struct, reflect.Array:
		c.layOutParts(l)
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		l.refers = true // What it refers to is laid out when it is first met, since that may contain this type.
	default:
		l.numeric = true
	}
	return l
}

func (c *copier) layOutParts(l *layout) {
	if l.kind == reflect.Array {
		l.elem = c.layoutOf(l.typ.Elem())
		l.refers, l.numeric = l.elem.refers, l.elem.numeric
		return
	}
	l.numeric = true
	for f := range l.typ.Fields() {
		part := c.layoutOf(f.Type)
		l.numeric = l.numeric && part.numeric
		if part.refers {
			l.refers, l.fields = true, append(l.fields, field{f.Offset, part})
		}
	}
}

// detach gives a value its own copy of all that it refers to.
func (c *copier) detach(at unsafe.Pointer, l *layout) {
	if !l.refers {
		return
	}
	c.copies = copies{few: c.copies.few[:0]}
	c.replace(at, l)
}

func detachEach[E any](c *copier, values []E, l *layout) {
	for i := 0; l.refers && i < len(values); i++ {
		c.detach(unsafe.Pointer(&values[i]), l)
	}
}

type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}

func (c *copier) replace(at unsafe.Pointer, l *layout) {
	switch l.kind {
	case reflect.Struct:
		for _, f := range l.fields {
			c.replace(unsafe.Add(at, f.offset), f.layout)
		}
	case reflect.Array:
		c.replaceEach(at, l.elem, l.typ.Len())
	case reflect.Pointer:
		if p := (*unsafe.Pointer)(at); *p != nil {
			*p = c.copyOf(*p, c.elemOf(l), 1)
		}
	case reflect.Slice:
		if s := (*sliceHeader)(at); s.data != nil {
			s.data, s.capacity = c.copyOf(s.data, c.elemOf(l), s.length), s.length
		}
	case reflect.Map:
		c.replaceMap((*unsafe.Pointer)(at), l)
	case reflect.Interface:
		if v := reflect.NewAt(l.typ, at).Elem(); !v.IsNil() {
			v.Set(c.copyValue(v.Elem(), c.layoutOf(v.Elem().Type())))
		}
	default:
		if *(*unsafe.Pointer)(at) != nil {
			panic(&cluster.Crash{Reason: fmt.Sprintf("put a %s in a message or on its disk, which carry only data", l.typ)})
		}
	}
}

func (c *copier) replaceEach(at unsafe.Pointer, l *layout, n int) {
	for i := range uintptr(n) {
		c.replace(unsafe.Add(at, i*l.size), l)
	}
}

func (c *copier) elemOf(l *layout) *layout {
	if l.elem == nil {
		l.elem = c.layoutOf(l.typ.Elem())
	}
	return l.elem
}

// copyOf returns a deep copy of n values.
func (c *copier) copyOf(from unsafe.Pointer, l *layout, n int) unsafe.Pointer {
	switch {
	case n == 0 || l.size == 0:
		return from
	case l.numeric:
		return c.copyBytes(from, n*int(l.size))
	case !l.refers:
		return shallowCopy(from, l, n)
	}
	if to := c.copies.find(original{from, l, n}); to != nil {
		return to
	}
	to := shallowCopy(from, l, n)
	c.note(from, to, l, n)
	c.replaceEach(to, l, n)
	return to
}

// note also covers the structs within a struct, which it may point to, as a list does to its root.
func (c *copier) note(from, to unsafe.Pointer, l *layout, n int) {
	c.copies.add(original{from, l, n}, to)
	for _, f := range l.fields {
		if f.kind == reflect.Struct {
			c.note(unsafe.Add(from, f.offset), unsafe.Add(to, f.offset), f.layout, 1)
		}
	}
}

func shallowCopy(from unsafe.Pointer, l *layout, n int) unsafe.Pointer {
	if n == 1 {
		to := reflect.New(l.typ)
		to.Elem().Set(reflect.NewAt(l.typ, from).Elem())
		return to.UnsafePointer()
	}
	values := reflect.SliceAt(l.typ, from, n)
	to := reflect.MakeSlice(values.Type(), n, n)
	reflect.Copy(to, values)
	return to.UnsafePointer()
}

func (c *copier) copyBytes(from unsafe.Pointer, size int) unsafe.Pointer {
	words := (size + 7) / 8
	if words > len(c.spare) {
		c.spare = make([]uint64, max(words, 512))
	}
	to := unsafe.Pointer(&c.spare[0])
	c.spare = c.spare[words:]
	copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
	return to
}

func (c *copier) replaceMap(at *unsafe.Pointer, l *layout) {
	if *at == nil {
		return
	}
	was := original{at: *at, layout: l}
	if c.copies.find(was) == nil {
		if l.key == nil {
			l.key = c.layoutOf(l.typ.Key())
		}
		from := reflect.NewAt(l.typ, unsafe.Pointer(at)).Elem()
		to := reflect.MakeMapWithSize(l.typ, from.Len())
		c.copies.add(was, to.UnsafePointer())
		for key, value := range from.Seq2() {
			to.SetMapIndex(c.copyValue(key, l.key), c.copyValue(value, c.elemOf(l)))
		}
	}
	*at = c.copies.find(was)
}

func (c *copier) copyValue(v reflect.Value, l *layout) reflect.Value {
	if !l.refers {
		return v
	}
	to := reflect.New(l.typ)
	to.Elem().Set(v)
	c.replace(to.UnsafePointer(), l)
	return to.Elem()
}
