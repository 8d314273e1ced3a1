// Package markup keeps users' text as text: in terminals, shell commands,
// Markdown, CSV, JUnit XML and SARIF.
package markup

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Terminal returns the text on one line, with whatever a terminal would act on
// or hide (escape sequences, line ends, bidirectional overrides, invalid UTF-8)
// written out as Go escapes.
func Terminal(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(text[:size])
		} else {
			escaped := strconv.QuoteToASCII(text[:size])
			b.WriteString(escaped[1 : len(escaped)-1])
		}
		text = text[size:]
	}
	return b.String()
}

var shellWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Shell returns the text as one word of a POSIX shell command that is safe to print.
func Shell(text string) string {
	if shellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(Terminal(text), "'", `'\''`) + "'"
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

// Markdown returns the text escaped for a paragraph, a heading or a table cell.
func Markdown(text string) string {
	return blockStart.ReplaceAllString(markdownEscapes.Replace(Terminal(text)), `$1$3\$2$4`)
}

// MarkdownRow returns one line of a table. It escapes each cell.
func MarkdownRow(cells ...string) string {
	var b strings.Builder
	for _, cell := range cells {
		b.WriteString("| " + Markdown(cell) + " ")
	}
	return b.String() + "|\n"
}

// MarkdownHeader returns the first two lines of a table. It escapes each title.
func MarkdownHeader(titles ...string) string {
	return MarkdownRow(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

// MarkdownBlock returns the lines as a code block that none of them can close.
func MarkdownBlock(lines []string) string {
	body, fence := terminalLines(lines), "```"
	for strings.Contains(body, fence) {
		fence += fence
	}
	return fence + "text\n" + body + "\n" + fence + "\n"
}

func terminalLines(lines []string) string {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = Terminal(line)
	}
	return strings.Join(safe, "\n")
}

// CSV returns the text as a cell that a spreadsheet will not run as a formula.
// Quoting is left to encoding/csv.
func CSV(text string) string {
	text = Terminal(text)
	if rest := strings.TrimSpace(text); rest != "" && strings.ContainsAny(rest[:1], "=+-@") {
		return "'" + text
	}
	return text
}
