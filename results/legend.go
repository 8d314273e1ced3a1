package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/english"
)

// This file is the text above and below the table.

// Headline says what became of the usual baseline, or of the only row.
func (r *Report) Headline() string {
	rows := r.Rows()
	if i := slices.IndexFunc(rows, Row.Baseline); i >= 0 {
		return r.describeReleases("the usual baseline (*)", rows[i])
	}
	if len(rows) == 1 {
		return r.describeReleases("this configuration", rows[0])
	}
	safe := 0
	for _, row := range rows {
		if !slices.ContainsFunc(row.Cells, func(c *Cell) bool { return !c.kept() || c.flawed() }) {
			safe++
		}
	}
	return fmt.Sprintf("%d of %s kept every acknowledged record under every class of faults.", safe, english.Count(len(rows), "configuration"))
}

func (r *Report) describeReleases(subject string, row Row) string {
	releases := r.releases()
	if len(releases) == 1 {
		return r.describeRow(english.Capital(subject), row, true)
	}
	var parts []string
	for i, release := range releases {
		parts = append(parts, r.describeRow("On "+release.String()+", "+subject, row.on(release), i == len(releases)-1))
	}
	return strings.Join(parts, " ")
}

func (r *Report) describeRow(subject string, row Row, last bool) string {
	var kept, rare, lost, flaws, sentences []string
	var flawed *Cell
	for _, c := range row.Cells {
		switch {
		case c.RunsLosingAcked > 0:
			lost = append(lost, c.Title())
		case c.kept() && c.flawed():
			rare, flaws = append(rare, c.Title()), append(flaws, c.KnownFlaws...)
			if flawed == nil || len(c.KnownFlaws) > len(flawed.KnownFlaws) {
				flawed = c
			}
		case c.kept():
			kept = append(kept, c.Title())
		}
	}
	say := func(predicate string) {
		sentences = append(sentences, subject+" "+predicate+".")
		subject = "It"
	}
	if kept != nil {
		say("lost nothing to " + english.List(kept, "or"))
	}
	if lost != nil {
		say("lost records to " + english.List(lost, "and"))
	}
	if flawed != nil {
		slices.Sort(flaws)
		say(fmt.Sprintf("can lose records, rarely, under %s, through %s in Kafka (†)", english.List(rare, "or"), english.Count(len(slices.Compact(flaws)), "known flaw")))
	}
	if flawed != nil && last {
		sentences = append(sentences, "For their stories: "+r.command(flawed, true))
	}
	if sentences == nil {
		say("is not shown to be safe, though no loss turned up")
	}
	return strings.Join(sentences, " ")
}

// Legend explains the words that the table uses, and ends with the verdict.
func (r *Report) Legend() []string {
	lines := []string{
		"Every column also has any number of pauses, partitions, leader moves and clean restarts.",
		"LOST: a committed record.  tail: one that was acknowledged, but not yet committed.",
		"(3): it took 3 faults together, the fewest found. It is neither odds nor a count of records.",
	}
	if len(r.Cells) > 0 && r.Cells[0].Operations {
		lines = slices.Insert(lines, 1, "It has "+operationsList)
	}
	if len(r.releases()) < 2 {
		lines = append(lines, "linearizable: whether clients saw one log, in real-time order, under kills. With acks 0 or 1, only reads.")
	}
	if slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.ZoneAlone != nil }) {
		lines = append(lines, "1 zone: a zone loses power, among those faults.  zone alone: it does so in a healthy cluster.")
	}
	if slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.IgnoresUnclean() }) {
		lines = append(lines, strings.Split("‡: not shown to be safe. "+strings.Replace(kafka.UncleanIgnored, ", ", ",\n  ", 1)+".", "\n")...)
	}
	var flaws []string
	for i := range r.Cells {
		if c := &r.Cells[i]; c.flawed() {
			flaws = append(flaws, c.KnownFlaws...)
		}
	}
	if flaws != nil {
		slices.Sort(flaws)
		lines = append(lines, "†: in rare races, known flaws in Kafka lose committed records here, and break linearizability:")
		lines = append(lines, inPairs(slices.Compact(flaws))...)
	}
	lines = append(lines, r.searchNotes()...)
	if missed := r.missed(); missed != nil {
		lines = append(append(lines, missedNote), inPairs(missed)...)
	}
	return slices.Concat(lines, r.passedOver(), r.comparison(), r.verdictLines())
}

const (
	operationsList = "reassignments, min ISR changes, rolls and DeleteRecords too, as far as they keep its promise."
	missedNote     = "Not found, not promised: these cells can lose more than this search showed."
)

func (r *Report) total() Counts {
	total := NewCounts()
	for i := range r.Cells {
		total.Add(&r.Cells[i].Counts)
	}
	return total
}

func (r *Report) searchNotes() []string {
	var lines []string
	if len(r.Flaws) > 0 && len(r.Cells) > 0 && r.Cells[0].KnownFlaws == nil && !slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.flawed() }) {
		// It was saved before flaws were tried in each cell.
		lines = append(lines, "no loss: in these runs. Rare races in Kafka still lose records: "+strings.Join(r.Flaws, ", ")+".")
	}
	if r.Exhaustive > 0 {
		lines = append(lines, fmt.Sprintf("Ran %s. Faults are enumerated; message timings are sampled, not enumerated.", english.Count(r.total().Runs, "schedule")))
	}
	return lines
}

// missed names the cells that lost less than their settings allow.
func (r *Report) missed() []string {
	var missed []string
	for i := range r.Cells {
		c := &r.Cells[i]
		if c.Runs > 0 && !c.IgnoresUnclean() && (!c.PromisedAcked && c.RunsLosingAcked == 0 || !c.Promised && c.RunsLosingCommitted == 0) {
			missed = append(missed, c.Slug())
		}
	}
	return missed
}

// passedOver counts what the verdict does not hold against any cell.
func (r *Report) passedOver() []string {
	total := r.total()
	return (&Cell{Counts: Counts{Excused: total.Excused, RunsBeyondClass: total.RunsBeyondClass}}).notes()
}

func inPairs(names []string) []string {
	var lines []string
	for pair := range slices.Chunk(names, 2) {
		lines = append(lines, "  "+strings.Join(pair, "  "))
	}
	return lines
}

func (r *Report) verdictLines() []string {
	var losing *Cell
	for i := range r.Cells {
		c := &r.Cells[i]
		if c.Counterexample != nil && (losing == nil || c.interest() > losing.interest()) {
			losing = c
		}
	}
	line := fmt.Sprintf("%s: %s.", r.Status(), r.Reason)
	if losing == nil {
		return []string{line}
	}
	return []string{"Why does a cell lose?  " + r.command(losing, false), line}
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
