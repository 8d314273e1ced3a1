package history

import (
	"math"
	"strconv"
)

// Names gives back what a file called its clients, partitions and values. A
// reader keeps a number that is not negative and fits, and gives anything else
// the number -1, -2 and so on. The zero Names knows only numbers.
type Names struct {
	clients, partitions, values []string
}

// Client returns what the file called c. Strings keep their quotes.
func (n *Names) Client(c ClientID) string { return nameOf(n.clients, int64(c)) }

// Partition returns what the file called p.
func (n *Names) Partition(p Partition) string { return nameOf(n.partitions, int64(p)) }

// Value returns what the file called v.
func (n *Names) Value(v Value) string { return nameOf(n.values, int64(v)) }

func nameOf(names []string, id int64) string {
	if i := -(id + 1); i >= 0 && i < int64(len(names)) {
		return names[i]
	}
	return strconv.FormatInt(id, 10)
}

// namer gives out the numbers of one kind of name.
type namer struct {
	// wide numbers take 64 bits, and others 32.
	wide  bool
	names []string
	ids   map[string]int64
}

func (n *namer) number(i int64) int64 {
	if i >= 0 && (n.wide || i <= math.MaxInt32) {
		return i
	}
	var digits [20]byte
	return n.text(strconv.AppendInt(digits[:0], i, 10))
}

func (n *namer) text(text []byte) int64 {
	id, ok := n.ids[string(text)]
	if !ok {
		if n.ids == nil {
			n.ids = map[string]int64{}
		}
		name := string(text)
		n.names = append(n.names, name)
		id = -int64(len(n.names))
		n.ids[name] = id
	}
	return id
}
