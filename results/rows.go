package results

import (
	"slices"

	"github.com/ackcheck/ackcheck/history"
)

// Row is one configuration of the table, with a cell for each fault class.
type Row struct {
	Acks    history.Acks
	MinISR  int
	Unclean bool
	Cells   []*Cell
}

// Rows groups neighbouring cells that differ only in their fault class or their
// release. The releases of one class stand side by side.
func (r *Report) Rows() []Row {
	var rows []Row
	for i := range r.Cells {
		c := &r.Cells[i]
		n := len(rows) - 1
		if n < 0 || rows[n].Acks != c.Acks || rows[n].MinISR != c.MinISR || rows[n].Unclean != c.Unclean || c.Name != rows[n].Cells[0].Name {
			rows = append(rows, Row{Acks: c.Acks, MinISR: c.MinISR, Unclean: c.Unclean})
		}
		rows[len(rows)-1].Cells = append(rows[len(rows)-1].Cells, c)
	}
	if !slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Kafka != r.Cells[0].Kafka }) {
		return rows
	}
	for i := range rows {
		given := slices.Clone(rows[i].Cells)
		column := func(c *Cell) int {
			return slices.IndexFunc(given, func(other *Cell) bool { return other.Faults == c.Faults })
		}
		slices.SortStableFunc(rows[i].Cells, func(a, b *Cell) int { return column(a) - column(b) })
	}
	return rows
}
