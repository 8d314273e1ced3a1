package audit

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/htmlpage"
	"github.com/ackcheck/ackcheck/scenario"
)

func (v Verdict) cell() htmlpage.Cell {
	tones := map[Verdict]htmlpage.Tone{Pass: htmlpage.Good, Fail: htmlpage.Broken, Inconclusive: htmlpage.Unsure, Waived: htmlpage.Warn}
	return htmlpage.Cell{Text: string(v), Tone: tones[v]}
}

// WriteHTML writes one page that works offline. It says what the topics survive, and each opens its settings and its story.
func (r *Report) WriteHTML(w io.Writer) error {
	page := htmlpage.Page{
		Title: "ackcheck audit", Subtitle: r.gateLine(), Answers: r.answers(), Terms: r.terms(),
		Verdict: r.Verdict.cell(), Reason: strings.TrimPrefix(r.verdictLine(), string(r.Verdict)+". "),
	}
	unread := htmlpage.Block{Title: "Not read"}
	for _, u := range r.Unread {
		unread.Lines = append(unread.Lines, u.line())
	}
	page.Notes = []htmlpage.Block{unread, {Title: "Notes", Lines: r.remarks()}}

	grid := htmlpage.Grid{Filter: "topics"}
	for _, name := range []string{"topic", "verdict", "RF", "min ISR", "unclean", "flush", "acks", "survives", "mend"} {
		grid.Head = append(grid.Head, htmlpage.Term{Name: name})
	}
	titles, stories := r.titles(), map[*Loss]int{}
	for i, t := range r.worstFirst() {
		var row htmlpage.Row
		for _, text := range r.summaryCells(t, titles[t]) {
			row.Cells = append(row.Cells, htmlpage.Cell{Text: text})
		}
		row.Cells[1] = t.Verdict.cell()
		row.Cells[1].Opens = i + 1

		section := r.section(t, titles[t])
		if loss := r.loss(t); loss != nil {
			if stories[loss] == 0 { // Topics of one configuration share a story, which the page holds once.
				data, err := json.Marshal(loss.Story)
				if err != nil {
					return err
				}
				stories[loss] = page.Add(htmlpage.Story{Lines: loss.Story.Lines, JSON: data, Scenario: loss.Scenario, File: loss.File})
			}
			section.Stories = []htmlpage.Telling{{Title: lossTitle(t.CheapestLoss, loss), Story: stories[loss]}}
		}
		grid.Rows, page.Sections = append(grid.Rows, row), append(page.Sections, section)
	}
	if grid.Rows != nil {
		page.Grids = []htmlpage.Grid{grid}
	}
	return page.Write(w)
}

func (r *Report) section(t *Topic, title string) htmlpage.Section {
	section := htmlpage.Section{Name: "topic-" + title, Title: title, Result: t.Verdict.cell()}
	if t.Cluster != "" && title == t.Name+" on "+t.Cluster {
		section.Name = "topic-" + t.Name + "-on-" + t.Cluster
	}
	for _, f := range r.findings(t) {
		section.Facts = append(section.Facts, htmlpage.Fact{Name: f.label, Value: f.text})
	}
	for _, s := range t.settingRows() {
		section.Facts = append(section.Facts, htmlpage.Fact{Name: s[0], Value: s[1], Source: s[2]})
	}
	return section
}

// answers says how many topics survive each class of faults that was tried.
func (r *Report) answers() []htmlpage.Answer {
	if len(r.Topics) == 0 {
		return nil
	}
	answer := htmlpage.Answer{Title: "What " + english.Count(len(r.Topics), "topic") + " can survive"}
	if len(r.Unread) > 0 {
		answer.Title += ", with " + english.Count(len(r.Unread), "input") + " not read"
	}
	for _, class := range []scenario.FaultClass{scenario.Process, scenario.Power, scenario.Disk, scenario.Zone, scenario.Outage} {
		if slices.Contains(r.Require, class) || slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Cell(class) != nil }) {
			answer.Lines = append(answer.Lines, r.sumUp(class))
		}
	}
	return []htmlpage.Answer{answer}
}

func (r *Report) sumUp(class scenario.FaultClass) htmlpage.Line {
	var lose, survive, flawed int
	for i := range r.Topics {
		t := &r.Topics[i]
		if t.Trial == nil || len(t.Supposing) > 0 { // What was simulated may not be what it has.
			continue
		}
		switch c := r.Trials[*t.Trial].Cell(class); {
		case c == nil:
		case c.RunsLosingAcked > 0:
			lose++
		case c.Survives:
			survive, flawed = survive+1, flawed+min(len(c.KnownFlaws), 1)
		}
	}
	line := htmlpage.Line{Subject: string(class), Cell: htmlpage.Cell{Text: fmt.Sprint("survived by ", survive), Tone: htmlpage.Unsure}}
	switch {
	case lose > 0:
		line.Text, line.Tone = fmt.Sprint("records lost in ", lose), htmlpage.Bad
	case survive == len(r.Topics) && flawed > 0:
		line.Tone = htmlpage.Warn
	case survive == len(r.Topics):
		line.Tone = htmlpage.Good
	}
	line.Detail = fmt.Sprintf("(%s). Survived by %s", htmlpage.Class(string(class), 1).Meaning, english.Count(survive, "topic"))
	if flawed > 0 {
		line.Detail += ", but for rare races that are known flaws in Kafka"
	}
	if open := len(r.Topics) - lose - survive; open > 0 {
		line.Detail += fmt.Sprint("; not shown to be safe for ", open)
	}
	line.Detail += "."
	if slices.Contains(r.Require, class) {
		line.Detail += " The gate requires it."
	}
	return line
}

func (r *Report) terms() []htmlpage.Term {
	var flaws []string
	for i := range r.Trials {
		for _, c := range r.Trials[i].Cells {
			if c.Survives {
				flaws = append(flaws, c.KnownFlaws...)
			}
		}
	}
	used := []string{"fault class", "RF", "ISR", "min ISR", "ELR", "acks", "committed", "unclean", "flush", "promise", "mend"}
	return append(htmlpage.Terms(func(name string) bool { return slices.Contains(used, name) }), htmlpage.Flaws(flaws)...)
}
