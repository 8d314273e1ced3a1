package results

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

// WriteJSON writes the whole report, in the form that can be read back.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteMarkdown writes a summary that is fit for a CI job's page.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## ackcheck: %s\n\n%s\n\n", r.Status(), markup.Markdown(r.Assumptions()))
	table := [][]string{{"result", "what", "why"}}
	if r.Command == "matrix" {
		table = r.Table()
		for i := 0; len(table) > 0 && i < len(table[0]); i++ {
			if at := slices.IndexFunc(r.Cells, func(c Cell) bool { return strings.HasPrefix(table[0][i], c.Title()) }); at >= 0 {
				table[0][i] = className(&r.Cells[at]) + ": " + table[0][i]
			}
		}
		fmt.Fprintf(&b, "%s\n\n", markup.Markdown(r.Headline()))
	}
	for i := 0; r.Command != "matrix" && i < len(r.Cells); i++ {
		table = append(table, []string{string(r.Cells[i].Status()), r.Cells[i].Heading(), r.Cells[i].Reason()})
	}
	for i, row := range table {
		if i == 0 {
			b.WriteString(markup.MarkdownHeader(row...))
		} else {
			b.WriteString(markup.MarkdownRow(row...))
		}
	}
	if r.Command == "matrix" {
		fmt.Fprintf(&b, "\n%s", markup.MarkdownBlock(r.Legend()))
	}
	for i := range r.Cells {
		c := &r.Cells[i]
		if details := r.Details(c); len(details) > 0 && (r.Command != "matrix" || c.Status() == Failed) {
			fmt.Fprintf(&b, "\n### %s\n\n%s", markup.Markdown(c.Heading()), markup.MarkdownBlock(details))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteCSV writes one line for each cell.
func (r *Report) WriteCSV(w io.Writer) error {
	rows := [][]string{strings.Fields(`version name acks min_isr unclean rf elr fsync faults promised status result runs runs_inconclusive
		runs_losing_acked runs_losing_committed runs_not_linearizable violations fewest_faults writes_with_down known_flaws
		kafka zones controllers combined zone_alone`)}
	for i := range r.Cells {
		c := &r.Cells[i]
		var faults, down string
		if c.Counterexample != nil {
			faults = fmt.Sprint(c.Counterexample.Faults)
		}
		if c.WritesWithDown != nil {
			down = fmt.Sprint(*c.WritesWithDown)
		}
		row := []string{fmt.Sprint(Version), markup.CSV(c.Name)}
		row = append(row, strings.Fields(fmt.Sprintln(c.Acks, c.MinISR, c.Unclean, c.RF, c.ELR, c.Fsync))...)
		row = append(row, markup.CSV(string(c.Faults)), fmt.Sprint(c.Promised), string(c.Status()), c.Label())
		row = append(row, strings.Fields(fmt.Sprintln(c.Runs, c.RunsInconclusive, c.RunsLosingAcked, c.RunsLosingCommitted, c.RunsNotLinearizable, c.Violations))...)
		row = append(row, faults, down, markup.CSV(strings.Join(c.KnownFlaws, " ")))
		rows = append(rows, append(row, c.Kafka.String(), fmt.Sprint(c.Zones), fmt.Sprint(c.Controllers), fmt.Sprint(c.Combined), c.zoneAlone()))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
