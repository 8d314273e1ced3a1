package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/ackcheck/ackcheck/history/internal/edn"
)

// A line of history.txt is a process, a :type, an :f and a :value, and then perhaps an error, which need not be EDN.
var (
	textStart = regexp.MustCompile(`^(\d+|:\w+)[ \t]+:(?i:invoke|ok|info|fail)[ \t]+\S`)
	// damagedStart tells a line that was meant as an operation from more of an error.
	damagedStart = regexp.MustCompile(`^\S+[ \t]+:\w+[ \t]+:\w+[ \t]|^\S*\s*:(invoke|ok|info|fail)\s`)
)

func readJepsenText(in *bufio.Reader, line int) (*History, error) {
	j := newJepsenReader()
	j.lowest = map[Partition]Offset{}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, edn.MaxBytes)
	ended := true
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 && data[i] == '\r' && i+1 < len(data) && data[i+1] != '\n' {
			return i + 1, data[:i], nil
		}
		n, text, err := bufio.ScanLines(data, atEOF)
		ended = n == 0 || data[n-1] == '\n'
		return n, text, err
	})
	var d edn.Decoder
	inError := false
	for j.line = line; lines.Scan(); j.line++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 || inError && !textStart.Match(text) && !damagedStart.Match(text) && ended {
			continue
		}
		e, err := parseTextEvent(&d, text)
		if err != nil && !ended {
			j.history.CutOff = true
			break
		}
		if err == nil {
			err = j.event(&e)
		}
		if err != nil {
			return nil, atLine(j.line, err)
		}
		inError = e.note != ""
	}
	if lines.Err() != nil {
		return nil, atLine(j.line, fmt.Errorf("the line is longer than the limit of %d MiB", edn.MaxBytes>>20))
	}
	return j.end()
}

func parseTextEvent(d *edn.Decoder, text []byte) (e event, err error) {
	if !textStart.Match(text) {
		return e, fmt.Errorf("%s is not an operation, which is a process, a :type, an :f and a :value", excerpt(text))
	}
	first, rest, err := d.Leading(text, 4)
	if errors.Is(err, edn.ErrCutOff) {
		return e, errors.New("the operation's :value is missing, or is not closed on its line")
	}
	e.process, e.kind, e.f, e.value = first, first.Next(), first.Next().Next(), first.Next().Next().Next()
	if rest = bytes.TrimSpace(rest); textStart.Match(rest) {
		return e, errors.New("the line has two operations")
	}
	e.note = shortNote(rest)
	return e, err
}

// rewound guesses what history.txt leaves out: whether the assignment before a poll came
// with a seek to the beginning. Only a poll from the lowest offset yet returned can follow one.
func (j *jepsenReader) rewound(p *process, poll *Op) bool {
	first := poll.Records[0].Offset
	lowest, known := j.lowest[poll.Partition]
	if first >= 0 && (!known || first < lowest) {
		j.lowest[poll.Partition] = first
	}
	return p.reassigned[poll.Partition] && (!known || first <= lowest)
}
