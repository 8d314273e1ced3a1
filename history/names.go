package history

import "strconv"

// Names maps numbers back to the strings and keywords that a file used for
// partitions and values. A reader numbers those -1, -2 and so on, in the order
// in which it meets them. The zero Names knows only numbers.
type Names struct {
	partitions, values []string
}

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
