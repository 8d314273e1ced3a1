// Package markup keeps users' text as text in terminals and shell commands.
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

// Lines joins lines that are each made safe by Terminal.
func Lines(lines []string) string {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = Terminal(line)
	}
	return strings.Join(safe, "\n")
}

var shellWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Shell returns the text as one word of a POSIX shell command that is safe to print.
func Shell(text string) string {
	if shellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(Terminal(text), "'", `'\''`) + "'"
}
