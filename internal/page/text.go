package page

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

type textWriter struct {
	strings.Builder
	paint func(Tone, string) string
	told  told
}

// Text returns the body for a terminal. Paint gives each result the colour of its tone.
func (d *Document) Text(paint func(tone Tone, text string) string) string {
	w := textWriter{paint: paint, told: told{}}
	blocks := shown(d.Body, Text)
	for i, block := range blocks {
		if i > 0 && !adjoin(blocks[i-1], block) {
			w.WriteString("\n")
		}
		switch b := block.(type) {
		case Heading:
			w.lines("", string(b))
		case Paragraph:
			w.lines("", b...)
		case List:
			w.lines("", b...)
		case Listing:
			w.lines("", b...)
		case Verdict:
			w.verdict(b)
		case Table:
			w.table(b)
		case Case:
			w.testCase(b)
		}
	}
	return w.String()
}

// adjoin reports whether two blocks read as one, with no empty line between them.
func adjoin(above, below Block) bool {
	group := func(block Block) string {
		switch b := block.(type) {
		case Paragraph:
			return "prose"
		case List, Verdict:
			return "remarks"
		case Case:
			if b.bare() {
				return "one-liners"
			}
		}
		return ""
	}
	return group(above) != "" && group(above) == group(below)
}

func (w *textWriter) lines(indent string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(w, strings.TrimRight(indent+markup.Terminal(line), " "))
	}
}

func (w *textWriter) cell(c Cell) string { return w.paint(c.Tone, markup.Terminal(c.Text)) }

func (w *textWriter) verdict(v Verdict) { fmt.Fprintln(w, w.cell(v.Cell)+markup.Terminal(v.Rest)) }

func (w *textWriter) testCase(c Case) {
	title := c.Title
	if len(c.Facts) == 0 {
		title += ": " + c.Reason
	}
	w.verdict(Verdict{c.Status.Cell(), "  " + title})
	w.lines("  ", c.evidence(w.told, "  ")...)
}

// evidence lays out all that a case holds, not yet escaped.
func (c Case) evidence(told told, storyIndent string) []string {
	var lines []string
	for _, s := range c.Settings {
		lines = append(lines, fmt.Sprintf("%-30s  %-7s  %s", s.Name, s.Value, s.Source))
	}
	for _, f := range c.Facts {
		lines = append(lines, fmt.Sprintf("%-10s  %s", f.Name, f.Value))
	}
	for _, telling := range c.Stories {
		heading, story := told.tell(c, telling)
		lines = append(lines, heading)
		for _, line := range story {
			lines = append(lines, storyIndent+line)
		}
	}
	return append(lines, c.Lines...)
}

// table leaves two spaces between columns.
func (w *textWriter) table(t Table) {
	rows := append(stacked(t.Head), t.Rows...)
	width := func(c Cell) int { return utf8.RuneCountInString(markup.Terminal(c.Text)) }
	widths := make([]int, len(t.Head))
	for _, row := range rows {
		for i, c := range row.Cells {
			widths[i] = max(widths[i], width(c))
		}
	}
	for _, row := range rows {
		var line string
		for i, c := range row.Cells {
			line += w.cell(c) + strings.Repeat(" ", widths[i]+2-width(c))
		}
		fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
}

// stacked puts each heading's key, name and part on rows of their own, which keeps a table narrow.
func stacked(head []Column) []Row {
	var keys, names, parts []string
	for i, c := range head {
		if c.Key != "" {
			c.Key += ":"
		}
		if c.Part != "" && i > 0 && head[i-1].Name == c.Name {
			c.Key, c.Name = "", ""
		}
		if c.Part == "" { // Every heading ends on the last row.
			c.Key, c.Name, c.Part = "", c.Key, c.Name
		}
		keys, names, parts = append(keys, c.Key), append(names, c.Name), append(parts, c.Part)
	}
	var rows []Row
	for _, texts := range [][]string{keys, names, parts} {
		if strings.Join(texts, "") != "" {
			rows = append(rows, Row{Cells: Cells(texts...)})
		}
	}
	return rows
}
