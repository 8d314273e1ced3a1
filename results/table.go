package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/scenario"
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
		if n := len(rows) - 1; n < 0 || rows[n].Acks != c.Acks || rows[n].MinISR != c.MinISR || rows[n].Unclean != c.Unclean || c.Name != rows[n].Cells[0].Name {
			rows = append(rows, Row{Acks: c.Acks, MinISR: c.MinISR, Unclean: c.Unclean})
		}
		rows[len(rows)-1].Cells = append(rows[len(rows)-1].Cells, c)
	}
	for i, compared := 0, len(r.releases()) > 1; compared && i < len(rows); i++ {
		given := slices.Clone(rows[i].Cells)
		column := func(c *Cell) int {
			return slices.IndexFunc(given, func(other *Cell) bool { return other.Faults == c.Faults })
		}
		slices.SortStableFunc(rows[i].Cells, func(a, b *Cell) int { return column(a) - column(b) })
	}
	return rows
}

// Baseline reports whether the row is the usual advice: acks=all, min ISR 2, unclean election off.
func (r Row) Baseline() bool { return r.Acks == history.AcksAll && r.MinISR == 2 && !r.Unclean }

// Writes says with how many replicas down the row still took a write.
func (r Row) Writes() string {
	switch n := r.Cells[0].WritesWithDown; {
	case n == nil:
		return "-"
	case *n < 0:
		return "never"
	default:
		return fmt.Sprint(*n, " down")
	}
}

// Linearizable says whether every history was linearizable under process faults, whichever classes
// the row shows. With acks 0 or 1 an acknowledgement fixes no place in the log, so that covers only the reads.
func (r Row) Linearizable() string {
	held := r.Cells[0].Linearizable
	if i := slices.IndexFunc(r.Cells, func(c *Cell) bool { return c.Faults == scenario.Process }); i >= 0 {
		held = r.Cells[i].HeldLinearizable()
	}
	switch {
	case held == nil:
		return "not known"
	case !*held:
		return "no"
	case r.Acks == history.AcksAll:
		return "yes, unless LOST"
	default:
		return "reads, unless LOST"
	}
}

// HeldLinearizable is nil if the cell's runs show neither, as when they were too few to break what is not promised.
func (c *Cell) HeldLinearizable() *bool {
	if c.RunsNotLinearizable == 0 && (!c.Proven() || !c.Promised) {
		return nil
	}
	return new(c.RunsNotLinearizable == 0)
}

// Title is the heading of the cell's column.
func (c *Cell) Title() string {
	switch c.Faults {
	case scenario.Process:
		return "kills"
	case scenario.Power:
		if c.Lossy > 1 {
			return fmt.Sprint(c.Lossy, " power losses")
		}
		return "1 power loss"
	case scenario.Disk:
		return english.Count(c.Lossy, "dead disk")
	case scenario.Zone:
		return "1 zone"
	default:
		return "power + kills"
	}
}

// Table returns the heading and the rows of the table, as text.
func (r *Report) Table() [][]string {
	var table [][]string
	releases := r.releases()
	for _, row := range r.Rows() {
		head := []string{"acks", "min ISR", "unclean"}
		line := []string{row.Acks.String(), fmt.Sprint(row.MinISR), onOff(row.Unclean)}
		if row.Baseline() {
			line[2] += " *"
		}
		for _, c := range row.Cells {
			head, line = append(head, c.Title()), append(line, c.Label())
			if len(releases) > 1 {
				head[len(head)-1] += " · " + c.Kafka.String()
			}
			if r.Shard != nil && c.Runs == 0 && !r.Partial {
				line[len(line)-1] = "other shard"
			}
		}
		if alone := row.byRelease(releases, Row.zoneAlone); alone != "" {
			head, line = append(head, "zone alone"), append(line, alone)
		}
		head, line = append(head, "writes with"), append(line, row.byRelease(releases, Row.Writes))
		if len(releases) == 1 {
			head, line = append(head, "linearizable"), append(line, row.Linearizable())
		}
		if table == nil {
			table = append(table, head)
		}
		table = append(table, line)
	}
	return table
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// Assumptions says in one line what was tested, and how hard.
func (r *Report) Assumptions() string {
	parts := []string{r.System}
	if len(r.Cells) == 0 || r.Cells[0].Name != "" {
		if len(r.Overrides) > 0 {
			return r.System + " · in place of the files' own settings: " + strings.Join(r.Overrides, " ")
		}
		return r.System
	}
	c := &r.Cells[0]
	parts = append(parts, fmt.Sprint("RF ", c.RF))
	if c.Brokers != c.RF {
		parts = append(parts, english.Count(c.Brokers, "broker"))
	}
	if c.Partitions > 1 {
		parts = append(parts, english.Count(c.Partitions, "partition"))
	}
	if r.Running {
		return strings.Join(append(append(parts, "ELR "+onOff(c.ELR), "fsync "+onOff(c.Fsync)), c.Settings...), " · ")
	}
	parts = append(append(parts, c.describeLayout()...), r.describeELR())
	parts = append(append(parts, "fsync "+onOff(c.Fsync)), c.Settings...)
	if c.LogDirs > 1 {
		parts = append(parts, fmt.Sprint(c.LogDirs, " log directories"))
	}
	if c.Operations {
		parts = append(parts, "with operations")
	}
	if c.BugFixed {
		parts = append(parts, c.Bug+" fixed")
	} else if c.Bug != "" {
		parts = append(parts, "bug "+c.Bug)
	}
	if r.WithFlaws {
		parts = append(parts, "known flaws left in")
	}
	fewest := slices.MinFunc(r.Cells, func(a, b Cell) int { return a.Runs - b.Runs }).Runs
	switch {
	case r.Shard != nil:
		parts = append(parts, fmt.Sprintf("shard %d of %d", r.Shard.Index, r.Shard.Count))
	case r.Partial:
		parts = append(parts, "stopped early: at least "+english.Count(fewest, "run")+" a cell")
	case r.Exhaustive > 0:
		parts = append(parts, "every schedule of up to "+english.Count(r.Exhaustive, "step"))
	case r.StopAtLoss:
		parts = append(parts, "up to "+english.Count(r.Runs, "run")+" a cell")
	default:
		parts = append(parts, english.Count(r.Runs, "hostile run")+" a cell")
	}
	return strings.Join(parts, " · ")
}
