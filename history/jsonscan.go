package history

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/ackcheck/ackcheck/history/internal/decimal"
)

// scanner takes apart one line of JSON whose shape the caller knows. General
// decoders spend most of a check's time on this, and the format needs only
// integers, strings and null. It never says what is wrong with a line: encoding/json does.
type scanner struct {
	text []byte
	at   int
}

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// take consumes c if it comes next.
func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) null() bool {
	const null = "null"
	if s.peek() != null[0] || string(s.text[s.at:min(s.at+len(null), len(s.text))]) != null {
		return false
	}
	s.at += len(null)
	return true
}

func (s *scanner) integer() (int64, bool) {
	negative := s.peek() == '-'
	text, start, digits := s.text, s.at, s.at
	if negative {
		digits++
	}
	end := digits
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	fraction := end < len(text) && (text[end] == '.' || text[end] == 'e' || text[end] == 'E')
	if fraction || end > digits+1 && text[digits] == '0' {
		return 0, false
	}
	s.at = end
	return decimal.Parse(text[start:end])
}

// str returns a string's content, which may be part of the line.
func (s *scanner) str() ([]byte, bool) {
	if !s.take('"') {
		return nil, false
	}
	text, start, plain := s.text, s.at, true
	for end := start; end < len(text); end++ {
		switch c := text[end]; {
		case c == '"':
			if s.at = end + 1; plain {
				return text[start:end], true
			}
			return unescape(text[start-1 : end+1])
		case c == '\\':
			plain = false
			end++
		case c < ' ' || c >= utf8.RuneSelf:
			plain = false
		}
	}
	return nil, false
}

// unescape refuses what is not UTF-8, and half of a surrogate pair, which encoding/json would replace, making different values equal.
func unescape(quoted []byte) ([]byte, bool) {
	var content string
	err := json.Unmarshal(quoted, &content)
	replaced := strings.Count(content, "\ufffd")
	if replaced > 0 {
		replaced -= bytes.Count(quoted, []byte("\ufffd")) + bytes.Count(bytes.ToLower(quoted), []byte(`\ufffd`))
	}
	return []byte(content), err == nil && replaced <= 0
}
