package page

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

// markdown returns the body for a CI job's summary.
func (d *Document) markdown() string {
	var parts []string
	told := told{}
	for _, block := range shown(d.Body, Markdown) {
		switch b := block.(type) {
		case Heading:
			parts = append(parts, "## "+markdownText(string(b))+"\n")
		case Paragraph:
			parts = append(parts, markdownText(strings.Join(b, " "))+"\n")
		case List:
			var items string
			for _, item := range b {
				items += "- " + markdownText(item) + "\n"
			}
			parts = append(parts, items)
		case Listing:
			parts = append(parts, markdownListing(b))
		case Verdict:
			parts = append(parts, "**"+markdownText(b.Text)+"**"+markdownText(b.Rest)+"\n")
		case Table:
			parts = append(parts, markdownTable(b))
		case Case:
			parts = append(parts, markdownCase(b, told)...)
		}
	}
	return strings.Join(parts, "\n")
}

// markdownCase leaves a case without evidence to the table above it.
func markdownCase(c Case, told told) []string {
	if c.bare() {
		return nil
	}
	parts := []string{fmt.Sprintf("### %s: %s\n", c.Status, markdownText(c.Title))}
	if len(c.Settings) > 0 {
		settings := Table{Head: Columns("Setting", "Value", "From")}
		for _, s := range c.Settings {
			settings.Add(Cells(s.Name, s.Value, s.Source)...)
		}
		parts = append(parts, markdownTable(settings))
	}
	if len(c.Facts) > 0 {
		var facts string
		for _, f := range c.Facts {
			facts += fmt.Sprintf("- **%s** %s\n", markdownText(f.Name), markdownText(f.Value))
		}
		parts = append(parts, facts)
	}
	for _, telling := range c.Stories {
		heading, story := told.tell(c, telling)
		if story == nil {
			parts = append(parts, markdownText(heading)+"\n")
		} else {
			parts = append(parts, fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n</details>\n", markdownText(telling.Title), markdownListing(story)))
		}
	}
	if len(c.Lines) > 0 {
		parts = append(parts, markdownListing(c.Lines))
	}
	return parts
}

func markdownTable(t Table) string {
	var b strings.Builder
	for _, c := range t.Head {
		if c.Key != "" {
			c.Name = c.Key + ": " + c.Name
		}
		if c.Part != "" {
			c.Name += " · " + c.Part
		}
		b.WriteString("| " + markdownText(c.Name) + " ")
	}
	b.WriteString("|\n" + strings.Repeat("|---", len(t.Head)) + "|\n")
	for _, row := range t.Rows {
		for _, c := range row.Cells {
			b.WriteString("| " + markdownText(c.Text) + " ")
		}
		b.WriteString("|\n")
	}
	return b.String()
}

// markdownListing returns the lines as a code block that none of them can close.
func markdownListing(lines []string) string {
	body, fence := markup.Lines(lines), "```"
	for strings.Contains(body, fence) {
		fence += fence
	}
	return fence + "text\n" + body + "\n" + fence + "\n"
}

var (
	markdownEscapes = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`,
		"|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
		// GitHub makes links of these.
		"://", `\://`, "www.", `www\.`)
	// What would start a list or underline a heading, were the text to start a line.
	blockStart = regexp.MustCompile(`^( *)([-+=])|^( *\d+)([.)](?: |$))`)
)

// markdownText returns the text escaped for a paragraph, a heading or a table cell.
func markdownText(text string) string {
	return blockStart.ReplaceAllString(markdownEscapes.Replace(markup.Terminal(text)), `$1$3\$2$4`)
}
