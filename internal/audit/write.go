package audit

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

// WriteJSON writes the report as it is.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// storyTeller tells each story once, however many topics share it.
type storyTeller map[*Loss]string

func (told storyTeller) tell(r *Report, t *Topic, title string) (heading string, story []string) {
	loss := r.loss(t)
	if loss == nil {
		return "", nil
	}
	if first, ok := told[loss]; ok {
		return lossTitle(t.CheapestLoss, loss) + ": as for " + first, nil
	}
	told[loss] = title
	return lossTitle(t.CheapestLoss, loss) + ":", loss.Story.Lines
}

// plainLines returns a topic's settings and findings in columns, not yet escaped.
func (r *Report) plainLines(t *Topic) []string {
	var lines []string
	for _, s := range t.settingRows() {
		lines = append(lines, fmt.Sprintf("%-30s  %-7s  %s", s[0], s[1], s[2]))
	}
	for _, f := range r.findings(t) {
		lines = append(lines, fmt.Sprintf("%-10s  %s", f.label, f.text))
	}
	return lines
}

// WriteText writes the report for a terminal, worst topics first and the verdict last.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	put := func(indent string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintln(out, strings.TrimRight(indent+markup.Terminal(line), " "))
		}
	}
	put("", r.gateLine(), "")
	titles, told := r.titles(), storyTeller{}
	for _, t := range r.worstFirst() {
		put("", string(t.Verdict)+"  "+titles[t])
		put("  ", r.plainLines(t)...)
		if heading, story := told.tell(r, t, titles[t]); heading != "" {
			put("  ", heading)
			put("    ", story...)
		}
		put("", "")
	}
	put("note: ", r.remarks()...)
	for _, u := range r.Unread {
		put("", u.line())
	}
	put("", r.verdictLine())
	return out.Flush()
}

// GitHub drops a job summary of more than 1 MiB, so Markdown has only the worst of many topics.
const (
	markdownRows    = 1000
	markdownDetails = 100
)

// WriteMarkdown writes the report for a CI job's summary.
func (r *Report) WriteMarkdown(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "## ackcheck audit\n\n**%s**\n\n%s\n\n", markup.Markdown(r.verdictLine()), markup.Markdown(r.gateLine()))
	for _, u := range r.Unread {
		fmt.Fprintf(out, "- %s\n", markup.Markdown(u.line()))
	}
	for _, note := range r.remarks() {
		fmt.Fprintf(out, "- %s\n", markup.Markdown(note))
	}
	if len(r.Unread)+len(r.remarks()) > 0 {
		fmt.Fprintln(out)
	}
	topics, titles, told := r.worstFirst(), r.titles(), storyTeller{}
	if len(topics) > 0 {
		fmt.Fprint(out, markup.MarkdownHeader("Topic", "Verdict", "RF", "Min ISR", "Unclean", "Flush", "Acks", "Survives", "Mend"))
	}
	for _, t := range topics[:min(len(topics), markdownRows)] {
		fmt.Fprint(out, markup.MarkdownRow(r.summaryCells(t, titles[t])...))
	}
	if len(topics) > markdownDetails {
		fmt.Fprintf(out, "\nOf %d topics, worst first, the table has %d and the details have %d. The other formats have them all.\n",
			len(topics), min(len(topics), markdownRows), markdownDetails)
	}
	for _, t := range topics[:min(len(topics), markdownDetails)] {
		fmt.Fprintf(out, "\n### %s: %s\n\n%s", t.Verdict, markup.Markdown(titles[t]), markup.MarkdownHeader("Setting", "Value", "From"))
		for _, s := range t.settingRows() {
			fmt.Fprint(out, markup.MarkdownRow(s[:]...))
		}
		fmt.Fprintln(out)
		for _, f := range r.findings(t) {
			fmt.Fprintf(out, "- **%s** %s\n", f.label, markup.Markdown(f.text))
		}
		if heading, story := told.tell(r, t, titles[t]); story != nil {
			fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n%s\n</details>\n", strings.TrimSuffix(heading, ":"), markup.MarkdownBlock(story))
		} else if heading != "" {
			fmt.Fprintf(out, "\n%s\n", markup.Markdown(heading))
		}
	}
	return out.Flush()
}

func (r *Report) summaryCells(t *Topic, title string) []string {
	cells := []string{title, strings.ToLower(string(t.Verdict))}
	for _, s := range t.Sources {
		cells = append(cells, s.value())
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
	return append(cells, survives, mend)
}

// WriteJUnit writes one test case for each topic and each input that was not read.
func (r *Report) WriteJUnit(w io.Writer) error {
	statuses := map[Verdict]markup.Status{Pass: markup.Passed, Fail: markup.Failed, Inconclusive: markup.Inconclusive, Waived: markup.Skipped}
	suite := markup.Suite{Name: "ackcheck audit"}
	titles, told := r.titles(), storyTeller{}
	for _, t := range r.worstFirst() {
		c := markup.Case{Name: titles[t], Status: statuses[t.Verdict], Message: strings.Join(t.Reasons, "; "), Details: r.plainLines(t)}
		if t.Verdict == Waived {
			c.Message = t.Waiver
		}
		if heading, story := told.tell(r, t, titles[t]); heading != "" {
			c.Details = append(append(c.Details, heading), story...)
		}
		suite.Cases = append(suite.Cases, c)
	}
	for _, u := range r.Unread {
		suite.Cases = append(suite.Cases, markup.Case{Name: u.At, Status: markup.Inconclusive, Message: u.line()})
	}
	if len(r.Topics) == 0 {
		suite.Cases = append(suite.Cases, markup.Case{Name: "topics", Status: markup.Inconclusive, Message: noTopic})
	}
	if remarks := r.remarks(); len(remarks) > 0 && len(suite.Cases) > 0 {
		suite.Cases[0].Details = append(suite.Cases[0].Details, remarks...)
	}
	return markup.WriteJUnit(w, suite)
}
