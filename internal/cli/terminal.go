package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/ackcheck/ackcheck/internal/markup"
	"github.com/ackcheck/ackcheck/results"
)

// palette colours words that carry their meaning without it. It is plain unless
// it writes to a terminal, and under NO_COLOR.
type palette struct{ renderer *lipgloss.Renderer }

func (p palette) paint(text string) string {
	style := p.renderer.NewStyle()
	switch word, _, _ := strings.Cut(text, " "); word {
	case "LOST", "FAIL", "!!", "MISSED":
		style = style.Foreground(lipgloss.Color("1")).Bold(true)
	case "tail", "?", "INCONCLUSIVE":
		style = style.Foreground(lipgloss.Color("3"))
	case "PASS":
		style = style.Foreground(lipgloss.Color("2"))
	default:
		if text == "no loss" {
			style = style.Foreground(lipgloss.Color("2"))
		}
	}
	return style.Render(markup.Terminal(text))
}

// columns lays a table out with two spaces between its columns.
func (p palette) columns(b *strings.Builder, table [][]string) {
	var widths []int
	for _, row := range table {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], lipgloss.Width(markup.Terminal(cell)))
		}
	}
	for _, row := range table {
		var line string
		for i, cell := range row {
			line += p.paint(cell) + strings.Repeat(" ", widths[i]+2-lipgloss.Width(markup.Terminal(cell)))
		}
		fmt.Fprintln(b, strings.TrimRight(line, " "))
	}
}

func writeText(report *results.Report, w io.Writer) error {
	p := palette{lipgloss.NewRenderer(w)}
	var b strings.Builder
	lines := func(indent string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintln(&b, strings.TrimRight(indent+markup.Terminal(line), " "))
		}
	}
	lines("", report.Assumptions())
	if report.Command == "matrix" {
		lines("", report.Headline(), "")
		p.columns(&b, report.Table())
		lines("", "")
		lines("", report.Legend()...)
	}
	for i := 0; report.Command != "matrix" && i < len(report.Cells); i++ {
		c := &report.Cells[i]
		details := report.Details(c)
		if len(details) > 0 || i == 0 || len(report.Details(&report.Cells[i-1])) > 0 {
			lines("", "")
		}
		fmt.Fprintf(&b, "%s  %s\n", p.paint(string(c.Status())), markup.Terminal(c.Heading()+": "+c.Reason()))
		lines("  ", details...)
	}
	_, err := io.WriteString(w, b.String())
	return err
}
