package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/markup"
	"github.com/ackcheck/ackcheck/results"
)

// maxTraceLines bounds the memory for a run that never comes to rest.
const maxTraceLines = 1 << 18

// traceLine is one event of a run.
type traceLine struct {
	at   time.Duration
	text string
}

func (l traceLine) String() string {
	return fmt.Sprintf("%11.6fs  %s", l.at.Seconds(), markup.Terminal(l.text))
}

// tape takes down a run's trace. It is locked, since it is read while a node hangs.
type tape struct {
	mu    sync.Mutex
	lines []traceLine
	// missed counts the lines that came when it was full.
	missed int
}

func (t *tape) add(at time.Duration, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.lines) < maxTraceLines {
		t.lines = append(t.lines, traceLine{at, text})
	} else {
		t.missed++
	}
}

func (t *tape) read() (lines []traceLine, missed int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.lines), t.missed
}

// span is a stretch of a run, with both of its ends.
type span struct{ from, until time.Duration }

func (s span) holds(at time.Duration) bool { return s.from <= at && at <= s.until }

// traceWish is what ACKCHECK_TRACE asks for.
type traceWish struct {
	on, all bool
	// only, when set, asks for every line within it.
	only *span
}

func parseTraceWish(text string) (traceWish, error) {
	switch text {
	case "", "0":
		return traceWish{}, nil
	case "1":
		return traceWish{on: true}, nil
	case "all":
		return traceWish{on: true, all: true}, nil
	}
	first, last, _ := strings.Cut(text, "-")
	from, fromErr := time.ParseDuration(first)
	until, untilErr := time.ParseDuration(last)
	if errors.Join(fromErr, untilErr) != nil || until < from {
		return traceWish{}, fmt.Errorf("ACKCHECK_TRACE must be 1, all, or a span of time such as 2s-3.5s, not %q", text)
	}
	return traceWish{on: true, only: &span{from, until}}, nil
}

// show returns the wanted part of a trace, to follow a story. The run is nil if it never ended.
func (w traceWish) show(t *tape, run *results.Run) string {
	if !w.on || t == nil {
		return ""
	}
	lines, missed := t.read()
	heading, kept := "The whole trace:", make([]bool, len(lines))
	if w.all || w.only != nil {
		for i, line := range lines {
			kept[i] = w.all || w.only.holds(line.at)
		}
		if w.only != nil {
			heading = fmt.Sprintf("The trace from %s to %s:", w.only.from, w.only.until)
		}
	} else {
		f := focusOn(run)
		heading = "The trace, narrowed to " + f.subject + " (ACKCHECK_TRACE=all prints all of it, and 2s-3.5s a span):"
		kept = f.narrow(lines)
	}

	text, skipped := []string{"", "", heading}, 0
	for i, line := range lines {
		if !kept[i] {
			skipped++
			continue
		}
		text, skipped = append(withGap(text, skipped), line.String()), 0
	}
	text = withGap(text, skipped)
	if missed > 0 {
		text = append(text, "The trace was full, and lacks the run's last "+english.Count(missed, "line")+".")
	}
	return strings.Join(text, "\n")
}

func withGap(text []string, skipped int) []string {
	if skipped == 0 {
		return text
	}
	return append(text, fmt.Sprintf("%12s  (%s)", "...", english.Count(skipped, "line")))
}
