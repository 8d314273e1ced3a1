package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/htmlpage"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file is the matrix in HTML. A class of faults goes by the name that --faults gives it, with its meaning beside.

func className(c *Cell) string { return string(c.Faults) }

func (p *page) addMatrix() {
	rows, releases := p.Rows(), p.releases()
	for _, release := range releases {
		p.Answers = append(p.Answers, p.answer(rows, release, len(releases) > 1))
	}
	p.Page.Reason = english.Capital(p.Report.Reason) + "."
	if p.Page.Verdict.Tone == htmlpage.Plain {
		p.Page.Reason += " That does not mean that nothing was lost."
	}

	p.Grids = append(p.Grids, p.settingsGrid(rows, releases))
	if rows[0].zoneAlone() != "" {
		p.Grids = append(p.Grids, p.zoneGrid(rows, releases))
	}
	if len(releases) > 1 {
		differences := p.describeDifferences(className)
		if differences == nil {
			differences = []string{"No cell's outcome."}
		}
		p.Notes = append(p.Notes,
			htmlpage.Block{Title: "What differs between the releases", Lines: differences},
			htmlpage.Block{Title: "What changed in Kafka", Lines: describeChanges(releases)})
	}
	p.Notes = append(p.Notes, htmlpage.Block{Title: "About this search", Lines: p.caveats()})
}

// answer is about the usual baseline, or the only row, or else it sums up each class.
func (p *page) answer(rows []Row, release scenario.Release, compared bool) htmlpage.Answer {
	var answer htmlpage.Answer
	if i := slices.IndexFunc(rows, Row.Baseline); i >= 0 || len(rows) == 1 {
		row := rows[max(i, 0)].on(release)
		answer.Title = fmt.Sprintf("With acks=%s, min ISR %d and unclean election %s", row.Acks, row.MinISR, onOff(row.Unclean))
		if i >= 0 {
			answer.Title += ", the usual baseline (*)"
		}
		for _, c := range row.Cells {
			answer.Lines = append(answer.Lines, p.line(c))
		}
	} else {
		answer.Title = "Of " + english.Count(len(rows), "configuration")
		for column, first := range rows[0].on(release).Cells {
			answer.Lines = append(answer.Lines, sumUp(rows, first, func(row Row) *Cell { return row.on(release).Cells[column] }))
		}
	}
	if compared {
		answer.Title = "Kafka " + release.String() + ": " + strings.ToLower(answer.Title[:1]) + answer.Title[1:]
	}
	return answer
}

func sumUp(rows []Row, first *Cell, pick func(Row) *Cell) htmlpage.Line {
	var lost, rare, kept int
	for _, row := range rows {
		switch c := pick(row); {
		case c.LostAny():
			lost++
		case c.flawed():
			rare++
		case c.kept():
			kept++
		}
	}
	line := htmlpage.Line{Cell: htmlpage.Cell{Text: fmt.Sprint(kept, " kept all"), Tone: htmlpage.Unsure}, Subject: className(first)}
	line.Detail = fmt.Sprintf("(%s). %d lost records, %d can through known flaws, and %d kept them all.", first.class().Meaning, lost, rare, kept)
	switch {
	case lost > 0:
		line.Text, line.Tone = fmt.Sprint(lost, " lost records"), htmlpage.Bad
	case kept == len(rows):
		line.Tone = htmlpage.Good
	}
	return line
}

// configurations starts a grid with the settings, and a row for each on each release, so that releases are compared downwards.
func configurations(title string, rows []Row, releases []scenario.Release, more []htmlpage.Term, cells func(Row) []htmlpage.Cell) htmlpage.Grid {
	grid := htmlpage.Grid{Title: title, Head: []htmlpage.Term{
		{Name: "acks", Meaning: "whom a write waits for"}, {Name: "min ISR", Meaning: "fewest in-sync replicas"}, {Name: "unclean", Meaning: "elects one out of sync"},
	}}
	if len(releases) > 1 {
		grid.Head = append(grid.Head, htmlpage.Term{Name: "Kafka"})
	}
	grid.Head = append(grid.Head, more...)
	for _, row := range rows {
		for _, release := range releases {
			line := []htmlpage.Cell{{Text: row.Acks.String()}, {Text: fmt.Sprint(row.MinISR)}, {Text: onOff(row.Unclean)}}
			if row.Baseline() {
				line[2].Text += " *"
			}
			if len(releases) > 1 {
				line = append(line, htmlpage.Cell{Text: release.String()})
			}
			grid.Rows = append(grid.Rows, htmlpage.Row{Marked: row.Baseline(), Cells: append(line, cells(row.on(release))...)})
		}
	}
	return grid
}

func (p *page) settingsGrid(rows []Row, releases []scenario.Release) htmlpage.Grid {
	var head []htmlpage.Term
	for _, c := range rows[0].on(releases[0]).Cells {
		head = append(head, c.class())
	}
	head = append(head, htmlpage.Term{Name: "writes with", Meaning: "how many replicas can be down"}, htmlpage.Term{Name: "linearizable", Meaning: "clients saw one log"})
	lost := 0
	for i := range p.Cells {
		if p.Cells[i].LostAny() {
			lost++
		}
	}
	return configurations(lostIn(lost, len(p.Cells), "cell"), rows, releases, head, func(row Row) []htmlpage.Cell {
		var cells []htmlpage.Cell
		for _, c := range row.Cells {
			cells = append(cells, p.result(c))
		}
		return append(cells, htmlpage.Cell{Text: row.Writes()}, htmlpage.Cell{Text: row.Linearizable()})
	})
}

func (p *page) zoneGrid(rows []Row, releases []scenario.Release) htmlpage.Grid {
	head := []htmlpage.Term{
		{Name: "records", Meaning: "if the cluster was healthy"}, {Name: "writes", Meaning: "while the zone is down"},
		{Name: "among other faults", Meaning: "the class zone, as above"},
	}
	return configurations("When a zone loses power", rows, releases, head, func(row Row) []htmlpage.Cell {
		for _, c := range row.Cells {
			if c.ZoneAlone != nil {
				return []htmlpage.Cell{c.zoneLoss(), {Text: c.zoneWrites()}, p.result(c)}
			}
		}
		return make([]htmlpage.Cell, len(head))
	})
}

// caveats lists what the grid leaves out.
func (p *page) caveats() []string {
	var lines []string
	if p.Cells[0].Operations {
		lines = append(lines, "Every class has "+operationsList)
	}
	lines = append(lines, p.searchNotes()...)
	if missed := p.missed(); missed != nil {
		lines = append(lines, missedNote+" "+strings.Join(missed, ", "))
	}
	for _, note := range p.passedOver() {
		label, text, _ := strings.Cut(note, " ")
		lines = append(lines, english.Capital(label)+": "+strings.TrimSpace(text))
	}
	return lines
}
