// Package english words numbers and lists for messages.
package english

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Count returns "1 run" or "1,024 runs".
func Count[N int | int64](n N, noun string) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n == 1 {
		return digits + " " + noun
	}
	return digits + " " + noun + "s"
}

// List returns "a, b and c", with last as the last word between them.
func List(items []string, last string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + last + " " + items[len(items)-1]
}

// Capital begins a sentence whose first word is the program's own.
func Capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// OnOff words a switch.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
