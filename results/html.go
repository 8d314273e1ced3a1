package results

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/htmlpage"
)

// page is a report on its way to HTML.
type page struct {
	htmlpage.Page
	*Report
	// sections has the number of each cell's.
	sections map[*Cell]int
}

// WriteHTML writes one page that works offline. It says what survives and what
// does not, and each cell opens its figures and its story.
func (r *Report) WriteHTML(w io.Writer) error {
	p := &page{Page: htmlpage.Page{Title: "ackcheck " + r.Command, Subtitle: r.Assumptions()}, Report: r, sections: map[*Cell]int{}}
	for i := range r.Cells {
		if err := p.addSection(&r.Cells[i]); err != nil {
			return err
		}
	}
	p.Page.Verdict = statusCell(r.Status(), slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.harmed() || c.flawed() }))
	if r.Command == "matrix" && len(r.Cells) > 0 {
		p.addMatrix()
	} else {
		p.addList()
	}
	if r.Interrupted {
		p.Page.Reason = strings.TrimSpace(p.Page.Reason + " " + interruptedNote)
	}
	p.addTerms()
	return p.Write(w)
}

// statusCell keeps green from a PASS that stands beside harm, where it would read as "nothing was lost".
func statusCell(s Status, harm bool) htmlpage.Cell {
	tone := map[Status]htmlpage.Tone{Passed: htmlpage.Good, Failed: htmlpage.Broken, Inconclusive: htmlpage.Unsure}[s]
	if s == Passed && harm {
		tone = htmlpage.Plain
	}
	return htmlpage.Cell{Text: string(s), Tone: tone}
}

// harmed reports whether a run lost a record or had an anomaly, expected or not.
func (c *Cell) harmed() bool {
	scripted := c.Name != "" && (c.Counterexample != nil || len(c.RunsShowing) > 0 || c.ExpectsFailure && len(c.Unmet) == 0)
	return c.LostAny() || c.Violations > 0 || c.libraryLost() || scripted
}

func (c *Cell) libraryLost() bool {
	return c.Client != nil && c.Client.Told != nil && c.Client.Told.Lost > 0
}

// result is what became of a cell's records. It is good only where conclusive runs kept them, and in a search only as promised.
func (p *page) result(c *Cell) htmlpage.Cell {
	cell := htmlpage.Cell{Text: c.Label(), Tone: htmlpage.Unsure, Opens: p.sections[c]}
	switch {
	case p.Shard != nil && c.Runs == 0 && !p.Partial:
		cell.Text = "other shard"
	case c.Violations > 0:
		cell.Tone = htmlpage.Broken
	case c.RunsLosingCommitted > 0:
		cell.Tone = htmlpage.Bad
	case c.LostAny() || c.flawed():
		cell.Tone = htmlpage.Warn
	case c.libraryLost():
		cell.Text, cell.Tone = "lost by the client", htmlpage.Bad
	case c.harmed():
		cell.Text, cell.Tone = "anomaly", htmlpage.Warn
	case c.Kind == Script && c.Proven(): // One script says nothing of what the settings survive.
		cell.Text, cell.Tone = "nothing lost", htmlpage.Plain
	case c.kept():
		cell.Tone = htmlpage.Good
	}
	return cell
}

func (c *Cell) class() htmlpage.Term { return htmlpage.Class(string(c.Faults), c.Lossy) }

// addList is for scenario files and single cells.
func (p *page) addList() {
	grid := htmlpage.Grid{Head: []htmlpage.Term{{Name: "records"}, {Name: "what"}, {Name: "verdict"}, {Name: "why"}}}
	var lost, odd, open int
	for i := range p.Cells {
		c := &p.Cells[i]
		switch {
		case c.LostAny() || c.libraryLost():
			lost++
		case c.harmed():
			odd++
		case !c.Proven():
			open++
		}
		grid.Rows = append(grid.Rows, htmlpage.Row{Cells: []htmlpage.Cell{p.result(c), {Text: c.Heading()}, statusCell(c.Status(), c.harmed() || c.flawed()), {Text: c.Reason()}}})
	}
	if len(p.Cells) == 1 {
		c := &p.Cells[0]
		line := p.line(c)
		line.Subject, line.Detail, line.Opens = c.Heading(), "", 0
		p.Answers, p.Page.Reason = []htmlpage.Answer{{Title: p.fate(c) + ".", Lines: []htmlpage.Line{line}}}, english.Capital(c.Reason())+"."
		p.Sections[0].Reason = ""
		return
	}
	noun := "scenario"
	if len(p.Cells) > 0 && p.Cells[0].Name == "" {
		noun = "cell"
	}
	title := lostIn(lost, len(p.Cells), noun) + "."
	if odd > 0 {
		title += " " + english.Count(odd, "other") + " had an anomaly."
	}
	if open > 0 {
		title += " " + english.Count(open, "other") + " proved nothing."
	}
	if len(p.Cells) > 0 {
		grid.Filter = noun + "s"
		p.Answers, p.Grids = []htmlpage.Answer{{Title: title}}, []htmlpage.Grid{grid}
	}
	p.Page.Reason = p.Report.Reason + "."
	if slices.ContainsFunc(p.Cells, func(c Cell) bool { return c.ExpectsFailure }) {
		p.Page.Reason += " A scenario that expects a loss passes by showing it."
	}
}

func lostIn(n, of int, noun string) string {
	if n == 0 {
		return "No loss turned up in " + english.Count(of, noun)
	}
	return fmt.Sprint("Records were lost in ", n, " of ", english.Count(of, noun))
}

// fate says in a sentence what became of a cell's records.
func (p *page) fate(c *Cell) string {
	switch {
	case c.RunsLosingCommitted > 0:
		return "Committed records were lost"
	case c.RunsLosingAcked > 0:
		return "Acknowledged records were lost"
	case c.RunsLosingReads > 0:
		return "Records that had been read were lost"
	case c.libraryLost():
		return "Records were lost that the client library had called a success"
	case c.harmed():
		return "No acknowledged record was found missing, but something else went wrong"
	case !c.Proven():
		return "Too little was proven to say what survives"
	case c.Name == "" && c.IgnoresUnclean():
		return "Not shown to be safe: " + kafka.UncleanIgnored
	case c.flawed() && c.kept() && !p.WithFlaws && c.Events > 0:
		return "Every record survived " + english.Count(c.Conclusive(), "run") + " with Kafka's known flaws fixed, but " + english.Count(len(c.KnownFlaws), "flaw") + " can lose records, rarely"
	case c.flawed() && c.kept():
		return "Records can be lost, rarely, through " + english.Count(len(c.KnownFlaws), "known flaw") + " in Kafka"
	case c.Kind == Script && c.Runs == 1:
		return "Nothing was lost in this one run"
	case c.Kind == Script:
		return "Nothing was lost under " + english.Count(c.Conclusive(), "timing") + " of this script"
	case c.kept():
		return "Every acknowledged record survived " + english.Count(c.Conclusive(), "run")
	default:
		return "No loss turned up, but these settings are not shown to be safe"
	}
}

func (p *page) line(c *Cell) htmlpage.Line {
	return htmlpage.Line{Cell: p.result(c), Subject: string(c.Faults), Detail: "(" + c.class().Meaning + "). " + p.fate(c) + "."}
}

func (p *page) addSection(c *Cell) error {
	p.sections[c] = len(p.Sections) + 1
	section := htmlpage.Section{Name: c.settingsSlug(), Title: c.Heading(), Result: p.result(c), Reason: p.fate(c) + ". ackcheck's verdict is " + string(c.Status()) + ": " + c.Reason() + "."}
	if c.Name != "" {
		section.Name = "run-" + c.Name
	} else {
		section.Facts = append(section.Facts, htmlpage.Fact{Name: string(c.Faults) + " faults", Value: c.class().Meaning + ", with any number of pauses, network partitions, leader moves and clean restarts"})
	}
	if c.ZoneAlone != nil {
		section.Facts = append(section.Facts, htmlpage.Fact{Name: "a zone alone", Value: c.zoneAlone(), Source: "when a zone of a healthy cluster loses power"})
	}
	if c.flawed() {
		for _, flaw := range htmlpage.Flaws(c.KnownFlaws) {
			section.Facts = append(section.Facts, htmlpage.Fact{Name: flaw.Name, Value: flaw.Meaning})
		}
		if c.FlawExamples == nil && c.Name == "" {
			section.Facts = append(section.Facts, htmlpage.Fact{Name: "for their stories", Value: p.command(c, true)})
		}
	}

	var titles []string
	var examples []Counterexample
	switch x := c.Counterexample; {
	case x != nil:
		titles, examples = []string{x.heading()}, []Counterexample{*x}
	case c.Story != nil:
		titles, examples = []string{"The story"}, []Counterexample{{Story: c.Story}}
	}
	for i := range c.FlawExamples {
		x := c.FlawExamples[i]
		x.File = cmp.Or(x.File, c.KnownFlaws[i]+".yaml")
		titles, examples = append(titles, c.flawHeading(i)), append(examples, x)
	}
	for i := range examples {
		x := &examples[i]
		story := cmp.Or(x.Story, &Story{})
		data, err := json.Marshal(story)
		if err != nil {
			return err
		}
		number := p.Add(htmlpage.Story{Lines: story.Lines, JSON: data, Scenario: x.Scenario, File: path.Base(cmp.Or(x.File, "scenario.yaml"))})
		section.Stories = append(section.Stories, htmlpage.Telling{Title: titles[i], Story: number})
	}
	section.Blocks = []htmlpage.Block{{Title: "Figures", Lines: c.figures(), Open: examples == nil || c.Client != nil}}
	p.Sections = append(p.Sections, section)
	return nil
}

// addTerms defines the words of the settings, and those marks that some result has.
func (p *page) addTerms() {
	var flaws []string
	var shown strings.Builder
	for i := range p.Cells {
		c := &p.Cells[i]
		if c.Kafka == "" && slices.ContainsFunc([]*Story{c.Story, cmp.Or(c.Counterexample, &Counterexample{}).Story}, func(s *Story) bool { return s != nil && s.Noun != "" }) {
			return // These are Kafka's words.
		}
		if c.flawed() {
			flaws = append(flaws, c.KnownFlaws...)
		}
		shown.WriteString(p.result(c).Text + "\n")
	}
	always := []string{"fault class", "RF", "ISR", "min ISR", "ELR", "acks", "committed", "unclean", "fsync", "promise"}
	p.Terms = htmlpage.Terms(func(name string) bool {
		switch name {
		case "(3)":
			name = "("
		case "linearizable":
			return p.Command == "matrix"
		}
		return slices.Contains(always, name) || strings.Contains(shown.String(), name)
	})
	if strings.Contains(shown.String(), "‡") {
		p.Terms = append(p.Terms, htmlpage.Term{Name: "‡", Meaning: "Not shown to be safe: " + kafka.UncleanIgnored + "."})
	}
	p.Terms = append(p.Terms, htmlpage.Flaws(flaws)...)
}
