package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file compares the releases of Kafka in one table.

// releasesOf lists those of the cells, in the order in which they come.
func releasesOf(r *results.Report) []scenario.Release {
	var releases []scenario.Release
	for i := range r.Cells {
		release := r.Cells[i].Kafka
		if !slices.Contains(releases, release) {
			releases = append(releases, release)
		}
	}
	return releases
}

// onRelease returns the part of a row that is about one release.
func onRelease(r results.Row, release scenario.Release) results.Row {
	r.Cells = slices.DeleteFunc(slices.Clone(r.Cells), func(c *results.Cell) bool { return c.Kafka != release })
	return r
}

// byRelease words something about each release of a row, or only once if that is the same for all.
func byRelease(r results.Row, releases []scenario.Release, word func(results.Row) string) string {
	var words []string
	for _, release := range releases {
		words = append(words, word(onRelease(r, release)))
	}
	if len(slices.Compact(slices.Clone(words))) == 1 {
		return words[0]
	}
	return strings.Join(words, " / ")
}

// difference is some cells of one column whose outcomes change with the release in the same way.
type difference struct {
	outcomes      string
	unclean       bool
	acks, minISRs []string
}

// describeDifferences goes column by column, and calls each by name.
func describeDifferences(r *results.Report, name func(*results.Cell) string) []string {
	var lines []string
	rows, releases := r.Rows(), len(releasesOf(r))
	for column := 0; column < len(rows[0].Cells); column += releases {
		var all []difference
		for _, row := range rows {
			cells := row.Cells[column:min(column+releases, len(row.Cells))]
			if slices.ContainsFunc(cells, func(c *results.Cell) bool { return c.Outcome() != cells[0].Outcome() }) {
				all = append(all, difference{outcomes(cells), row.Unclean, []string{row.Acks.String()}, []string{fmt.Sprint(row.MinISR)}})
			}
		}
		minISRs, acks := func(d *difference) *[]string { return &d.minISRs }, func(d *difference) *[]string { return &d.acks }
		for _, d := range joined(joined(all, minISRs, acks), acks, minISRs) {
			lines = append(lines, fmt.Sprintf("%s, at acks %s, min ISR %s, unclean %s: %s",
				name(rows[0].Cells[column]), english.List(d.acks, "or"), english.List(d.minISRs, "or"), english.OnOff(d.unclean), d.outcomes))
		}
	}
	return lines
}

// outcomes returns "LOST on 3.6 and 3.9, no loss on 4.4".
func outcomes(cells []*results.Cell) string {
	var parts, releases []string
	for i, c := range cells {
		releases = append(releases, c.Kafka.String())
		if i == len(cells)-1 || cells[i+1].Outcome() != c.Outcome() {
			parts, releases = append(parts, c.Outcome()+" on "+english.List(releases, "and")), nil
		}
	}
	return strings.Join(parts, ", ")
}

// joined makes one of the differences that are alike but for one setting.
func joined(all []difference, varied, fixed func(*difference) *[]string) []difference {
	var fewer []difference
	for _, d := range all {
		i := slices.IndexFunc(fewer, func(other difference) bool {
			return other.outcomes == d.outcomes && other.unclean == d.unclean && slices.Equal(*fixed(&other), *fixed(&d))
		})
		if i < 0 {
			fewer = append(fewer, d)
		} else {
			*varied(&fewer[i]) = append(*varied(&fewer[i]), *varied(&d)...)
		}
	}
	return fewer
}

// comparison says how the releases differ in the table, and what changed in Kafka between them.
func comparison(r *results.Report) []string {
	releases := releasesOf(r)
	if len(releases) < 2 {
		return nil
	}
	indented := func(title string, lines []string) []string {
		for i := range lines {
			lines[i] = "  " + lines[i]
		}
		return append([]string{title}, lines...)
	}
	lines := indented("What differs:", describeDifferences(r, title))
	if len(lines) == 1 {
		lines[0] += " no cell's outcome."
	}
	if changes := describeChanges(releases); changes != nil {
		lines = append(lines, indented("What changed in Kafka:", changes)...)
	}
	return lines
}

// describeChanges lists what changed in Kafka from the oldest of the releases to the newest.
func describeChanges(releases []scenario.Release) []string {
	oldest, newest := kafka.Of(releases[0]).Version, kafka.Of(releases[0]).Version
	for _, release := range releases {
		v := kafka.Of(release).Version
		if v.Before(oldest) {
			oldest = v
		} else if newest.Before(v) {
			newest = v
		}
	}
	var lines []string
	for _, change := range kafka.Between(oldest, newest) {
		lines = append(lines, fmt.Sprintf("%s: %s", change.Since, change.Text))
	}
	return lines
}
