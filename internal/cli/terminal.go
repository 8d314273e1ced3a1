package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/ackcheck/ackcheck/internal/page/markup"
	"github.com/ackcheck/ackcheck/results"
)

// show prints text, with its colours only on a terminal and without NO_COLOR.
func show(w io.Writer, text string) error {
	_, err := lipgloss.Fprint(w, text)
	return err
}

// paint colours words that carry their meaning without it.
func paint(text string) string {
	style := lipgloss.NewStyle()
	switch word, _, _ := strings.Cut(text, " "); word {
	case "LOST", "LOST,", "FAIL", "!!", "MISSED":
		style = style.Foreground(lipgloss.Color("1")).Bold(true)
	case "tail", "tail,", "rare", "ignored", "?", "INCONCLUSIVE":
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
func columns(b *strings.Builder, table [][]string) {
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
			line += paint(cell) + strings.Repeat(" ", widths[i]+2-lipgloss.Width(markup.Terminal(cell)))
		}
		fmt.Fprintln(b, strings.TrimRight(line, " "))
	}
}

// stacked puts each release under the title of its column, which keeps a comparison narrow.
func stacked(table [][]string) [][]string {
	var titles, releases []string
	last := ""
	for _, heading := range table[0] {
		title, release, compared := strings.Cut(heading, " · ")
		switch {
		case !compared:
			title, release = "", heading
		case title == last:
			title = ""
		default:
			last = title
		}
		titles, releases = append(titles, title), append(releases, release)
	}
	if last == "" {
		return table
	}
	return append([][]string{titles, releases}, table[1:]...)
}

// named puts the name of each class of faults, as --faults takes it, above the title that says what it is.
func named(report *results.Report, table [][]string) [][]string {
	names := make([]string, len(table[0]))
	for i, title := range table[0] {
		if at := slices.IndexFunc(report.Cells, func(c results.Cell) bool { return c.Title() == title }); at >= 0 {
			names[i] = string(report.Cells[at].Faults) + ":"
		}
	}
	return append([][]string{names}, table...)
}

func writeText(report *results.Report, w io.Writer) error {
	var b strings.Builder
	lines := func(indent string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintln(&b, strings.TrimRight(indent+markup.Terminal(line), " "))
		}
	}
	lines("", report.Assumptions())
	if report.Command == "matrix" {
		lines("", strings.SplitAfter(report.Headline(), ". ")...)
		lines("", "")
		columns(&b, named(report, stacked(report.Table())))
		lines("", "")
		lines("", report.Legend()...)
	}
	for i := 0; report.Command != "matrix" && i < len(report.Cells); i++ {
		c := &report.Cells[i]
		details := report.Details(c)
		if len(details) > 0 || i == 0 || len(report.Details(&report.Cells[i-1])) > 0 {
			lines("", "")
		}
		fmt.Fprintf(&b, "%s  %s\n", paint(string(c.Status())), markup.Terminal(c.Heading()+": "+c.Reason()))
		lines("  ", details...)
	}
	if report.Command != "matrix" && len(report.Cells) > 1 {
		fmt.Fprintf(&b, "\n%s: %s.\n", paint(string(report.Status())), report.Reason) // A suite's one failure may have scrolled out of sight.
	}
	return show(w, b.String())
}

// terminalError is safe to print, though it may quote any file or its name.
type terminalError struct{ cause error }

func (e terminalError) Error() string { return markup.Terminal(e.cause.Error()) }
func (e terminalError) Unwrap() error { return e.cause }
