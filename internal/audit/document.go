package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/page/english"
)

// GitHub drops a job summary of more than 1 MiB, so Markdown has only the worst of many topics.
const (
	markdownRows    = 1000
	markdownDetails = 100
)

// Document says what the report contains, with the worst topics first.
func (r *Report) Document() *page.Document {
	topics := r.worstFirst()
	cases := r.cases(topics)
	return &page.Document{
		Title: "ackcheck audit", Body: r.body(topics, cases), Site: r.site(topics, cases), Tests: r.tests(cases),
		JSON: page.IndentedJSON(r), SARIF: r.writeSARIF,
	}
}

// cases has all that is said of each topic. Topics of one configuration share a story.
func (r *Report) cases(topics []*Topic) []page.Case {
	var cases []page.Case
	titles, stories := r.titles(), map[*Loss]*page.Story{}
	for _, t := range topics {
		c := page.Case{Title: titles[t], Status: page.Status(t.Verdict), Reason: strings.Join(t.Reasons, "; "), Settings: t.settings(), Facts: r.findings(t)}
		if t.Verdict == Waived {
			c.Reason = t.Waiver
		}
		if loss := r.loss(t); loss != nil {
			if stories[loss] == nil {
				stories[loss] = &page.Story{Lines: loss.Story.Lines, Moments: loss.Story, Scenario: loss.Scenario, File: loss.File}
			}
			c.Stories = []page.Telling{{Title: lossTitle(t.CheapestLoss, loss), Story: stories[loss]}}
		}
		cases = append(cases, c)
	}
	return cases
}

// body has the verdict where a reader looks first: at the top of a summary, and at the end in a terminal.
func (r *Report) body(topics []*Topic, cases []page.Case) []page.Block {
	verdict := page.Verdict{Cell: page.Status(r.Verdict).Cell(), Rest: ". " + r.verdictReason()}
	body := []page.Block{
		page.Only(page.Markdown, page.Heading("ackcheck audit"), page.Verdict{Cell: page.Cell{Text: verdict.Text + verdict.Rest}}),
		page.Paragraph{r.gateLine()},
		page.Only(page.Markdown, page.List(append(r.unreadLines(), r.remarks()...)), r.summary(topics, cases)),
	}
	if len(topics) > markdownDetails {
		const cut = "Of %d topics, worst first, the table has %d and the details have %d. The other formats have them all."
		body = append(body, page.Only(page.Markdown, page.Paragraph{fmt.Sprintf(cut, len(topics), min(len(topics), markdownRows), markdownDetails)}))
	}
	for i, c := range cases {
		if i < markdownDetails {
			body = append(body, c)
		} else {
			body = append(body, page.Only(page.Text, c))
		}
	}
	var notes page.List
	for _, remark := range r.remarks() {
		notes = append(notes, "note: "+remark)
	}
	return append(body, page.Only(page.Text, notes, page.List(r.unreadLines()), verdict))
}

var summaryColumns = []string{"topic", "verdict", "RF", "min ISR", "unclean", "flush", "acks", "survives", "mend"}

func (r *Report) summary(topics []*Topic, cases []page.Case) page.Table {
	if len(topics) == 0 {
		return page.Table{}
	}
	var table page.Table
	for _, name := range summaryColumns {
		table.Head = append(table.Head, page.Column{Name: english.Capital(name)})
	}
	for i, t := range topics[:min(len(topics), markdownRows)] {
		table.Add(r.summaryCells(t, cases[i].Title, page.Cell{Text: strings.ToLower(string(t.Verdict))})...)
	}
	return table
}

func (r *Report) summaryCells(t *Topic, title string, verdict page.Cell) []page.Cell {
	cells := []page.Cell{{Text: title}, verdict}
	for _, s := range t.Sources {
		cells = append(cells, page.Cell{Text: s.value()})
	}
	survives, mend := "unknown", ""
	if t.Trial != nil {
		survives = r.Trials[*t.Trial].survived()
	}
	if len(t.Supposing) > 0 {
		survives += ", supposing " + strings.Join(t.Supposing, ", ")
	}
	if t.Mend != nil && t.Verdict != Pass {
		mend = strings.Join(t.Mend.Changes, ", ") + t.Mend.rest()
	}
	return append(cells, page.Cells(survives, mend)...)
}

// tests has a case for each topic, and for each input that was not read.
func (r *Report) tests(cases []page.Case) []page.Case {
	tests := slices.Clone(cases)
	for _, u := range r.Unread {
		tests = append(tests, page.Case{Title: u.At, Status: page.Inconclusive, Reason: u.line()})
	}
	if len(r.Topics) == 0 {
		tests = append(tests, page.Case{Title: "topics", Status: page.Inconclusive, Reason: noTopic})
	}
	tests[0].Lines = r.remarks() // A suite has no place for them that CI systems show.
	return tests
}
