package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/english"
	"github.com/ackcheck/ackcheck/scenario"
)

// Row is one configuration of the table, with a cell for each fault class.
type Row struct {
	Acks    history.Acks
	MinISR  int
	Unclean bool
	Cells   []*Cell
}

// Rows groups neighbouring cells that differ only in their fault class.
func (r *Report) Rows() []Row {
	var rows []Row
	for i := range r.Cells {
		c := &r.Cells[i]
		if n := len(rows) - 1; n < 0 || rows[n].Acks != c.Acks || rows[n].MinISR != c.MinISR || rows[n].Unclean != c.Unclean || c.Name != rows[n].Cells[0].Name {
			rows = append(rows, Row{Acks: c.Acks, MinISR: c.MinISR, Unclean: c.Unclean})
		}
		rows[len(rows)-1].Cells = append(rows[len(rows)-1].Cells, c)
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

// Linearizable says under which of the row's fault classes every history was linearizable.
func (r Row) Linearizable() string {
	var held, broke []string
	unknown := false
	for _, c := range r.Cells {
		switch name := strings.Replace(string(c.Faults), string(scenario.Process), "kills", 1); {
		case c.RunsNotLinearizable > 0:
			broke = append(broke, name)
		case c.conclusive() > 0 && c.Promised:
			held = append(held, name)
		default: // A search too short to break it shows nothing.
			unknown = true
		}
	}
	text := strings.Join(held, ", ")
	switch {
	case held == nil && unknown:
		return "?"
	case held == nil:
		return "no"
	case unknown:
		text += "; others ?"
	case broke == nil:
		text = "yes"
	case len(held) > 2:
		text = "except " + strings.Join(broke, ", ")
	}
	if r.Acks != history.AcksAll {
		return "reads: " + text
	}
	return text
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
	default:
		return "power + kills"
	}
}

// Table returns the heading and the rows of the table, as text.
func (r *Report) Table() [][]string {
	var table [][]string
	for _, row := range r.Rows() {
		head := []string{"acks", "min ISR", "unclean"}
		line := []string{row.Acks.String(), fmt.Sprint(row.MinISR), onOff(row.Unclean)}
		if row.Baseline() {
			line[2] += " *"
		}
		for _, c := range row.Cells {
			head, line = append(head, c.Title()), append(line, c.Label())
			if r.Shard != nil && c.Runs == 0 && !r.Partial {
				line[len(line)-1] = "other shard"
			}
		}
		if table == nil {
			table = append(table, append(head, "writes with", "linearizable"))
		}
		table = append(table, append(line, row.Writes(), row.Linearizable()))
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
	if c.ELR {
		parts = append(parts, "ELR on (clusters from before 4.1: --elr=false)")
	} else {
		parts = append(parts, "ELR off")
	}
	parts = append(append(parts, "fsync "+onOff(c.Fsync)), c.Settings...)
	if c.BugFixed {
		parts = append(parts, c.Bug+" fixed")
	} else if c.Bug != "" {
		parts = append(parts, "bug "+c.Bug)
	}
	fewest := slices.MinFunc(r.Cells, func(a, b Cell) int { return a.Runs - b.Runs }).Runs
	switch {
	case r.Shard != nil:
		parts = append(parts, fmt.Sprintf("shard %d of %d", r.Shard.Index, r.Shard.Count))
	case r.Partial:
		parts = append(parts, "stopped early: at least "+english.Count(fewest, "run")+" a cell")
	case r.Exhaustive > 0:
		parts = append(parts, "every schedule of up to "+english.Count(r.Exhaustive, "step"))
	default:
		parts = append(parts, english.Count(r.Runs, "hostile run")+" a cell")
	}
	return strings.Join(parts, " · ")
}

// Headline says what became of the usual baseline, or of the only row.
func (r *Report) Headline() string {
	rows := r.Rows()
	i, subject := slices.IndexFunc(rows, Row.Baseline), "The usual baseline (*)"
	if i < 0 {
		safe := 0
		for _, row := range rows {
			if !slices.ContainsFunc(row.Cells, func(c *Cell) bool { return c.Label() != "no loss" }) {
				safe++
			}
		}
		if len(rows) != 1 {
			return fmt.Sprintf("%d of %s kept every acknowledged record under every class of faults.", safe, english.Count(len(rows), "configuration"))
		}
		i, subject = 0, "This configuration"
	}
	var kept, lost []string
	for _, c := range rows[i].Cells {
		if c.RunsLosingAcked > 0 {
			lost = append(lost, c.Title())
		} else if c.Label() == "no loss" {
			kept = append(kept, c.Title())
		}
	}
	switch {
	case kept != nil && lost != nil:
		return fmt.Sprintf("%s lost nothing to %s. It lost records to %s.", subject, list(kept, "or"), list(lost, "and"))
	case kept != nil:
		return fmt.Sprintf("%s lost nothing to %s.", subject, list(kept, "or"))
	case lost != nil:
		return fmt.Sprintf("%s lost records to %s.", subject, list(lost, "and"))
	default:
		return subject + " is not shown to be safe, though no loss turned up."
	}
}

func list(items []string, last string) string {
	if len(items) == 1 {
		return items[0]
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + last + " " + items[len(items)-1]
}

// Legend explains the words that the table uses, and ends with the verdict.
func (r *Report) Legend() []string {
	lines := []string{
		"LOST: a committed record.  tail: acknowledged, above the high watermark.  (n): fewest faults found, not odds.",
		"linearizable: under which faults (outage is power + kills). With acks 0 or 1, only reads are covered.",
	}
	if len(r.Flaws) > 0 {
		lines = append(lines, "no loss: in these runs. Rare races in Kafka still lose records: "+strings.Join(r.Flaws, ", ")+".")
	}
	var missed []string
	var losing *Cell
	total, violations := 0, 0
	for i := range r.Cells {
		c := &r.Cells[i]
		total += c.Runs
		violations += min(c.Violations, 1)
		if c.Runs > 0 && (!c.PromisedAcked && c.RunsLosingAcked == 0 || !c.Promised && c.RunsLosingCommitted == 0) {
			missed = append(missed, c.Slug())
		}
		if c.Counterexample != nil && (losing == nil || c.interest() > losing.interest()) {
			losing = c
		}
	}
	if r.Exhaustive > 0 {
		lines = append(lines, fmt.Sprintf("Ran %s. Faults are enumerated; message timings are sampled, not enumerated.", english.Count(total, "schedule")))
	}
	if missed != nil {
		lines = append(lines, "Not found, not promised: these cells can lose more than this search showed.")
		for group := range slices.Chunk(missed, 2) {
			lines = append(lines, "  "+strings.Join(group, "  "))
		}
	}
	switch r.Status() {
	case Failed:
		lines = append(lines, fmt.Sprintf("FAIL: a promise was broken in %s (!!).", english.Count(violations, "cell")))
	case Inconclusive:
		lines = append(lines, "INCONCLUSIVE: the search was interrupted, or a cell (?) has no run that proves anything.")
	default:
		lines = append(lines, "PASS: no promise broken.")
	}
	if losing != nil {
		lines[len(lines)-1] += "  Why does a cell lose?  " + r.command(losing)
	}
	return lines
}

// interest ranks losing cells for the legend's example: a broken promise, then the baseline.
func (c *Cell) interest() int {
	switch {
	case c.Violations > 0:
		return 2
	case Row{Acks: c.Acks, MinISR: c.MinISR, Unclean: c.Unclean}.Baseline():
		return 1
	default:
		return 0
	}
}
