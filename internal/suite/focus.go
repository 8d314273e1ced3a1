package suite

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	// lastLines is how much is shown of a run that crashed or hung.
	lastLines = 40
	// A long stretch of messages keeps this many at each end, and one of log lines twice that.
	endLines = 15
	// leadUp is how long before a record's copy comes or goes the messages are shown.
	leadUp = 20 * time.Millisecond
)

// focus is what matters in a trace. A system's messages are its own, so only
// their time can tell whether they concern a record.
type focus struct {
	subject string
	// atEnd says that what matters is how the run ended.
	atEnd bool
	// spans are when messages matter, and until is when the last thing that matters happened.
	spans []span
	until time.Duration
	// ops are the clients' operations that matter.
	ops []*history.Op
}

func focusOn(run *results.Run) *focus {
	if run == nil || run.Crash != "" {
		return &focus{subject: "its faults and its end", atEnd: true, until: history.Never}
	}
	f, ops := &focus{subject: "its faults and its own sends and reads"}, run.History.Ops
	a := judge.Worst(run)
	if a == nil {
		f.until = history.Never
		for i := range ops {
			scripted := func(step scenario.StepOutcome) bool { return step.Fired && step.At == ops[i].Call }
			if (ops[i].Kind == history.Send || ops[i].Kind == history.Poll) && slices.ContainsFunc(run.Steps, scripted) {
				f.follow(&ops[i])
			}
		}
		return f
	}

	f.subject = "its faults and the operations that show the finding"
	if a.Value != 0 {
		f.subject = fmt.Sprintf("its faults and the record %s, whose value is %d", run.Story.Record, a.Value)
	}
	for i := range ops {
		if i == a.Op || i == a.Against || a.Value != 0 && ops[i].Kind == history.Send && ops[i].Value == a.Value {
			f.follow(&ops[i])
		}
	}
	if a.Op < 0 || a.Against < 0 { // Something never happened, so the last try matters.
		f.atEnd, f.until = true, history.Never
	}
	for _, m := range run.Story.Moments {
		if at := time.Duration(m.Millis) * time.Millisecond; m.Kind == results.MomentCopies || m.Kind == results.MomentPartition {
			f.spans = append(f.spans, span{at - leadUp, at + time.Millisecond})
		}
	}
	return f
}

func (f *focus) follow(op *history.Op) {
	f.ops, f.spans, f.until = append(f.ops, op), append(f.spans, span{op.Call, op.Return}), max(f.until, op.Return)
}

var (
	faultLine  = regexp.MustCompile(`^== |^[^:]* starts$`)
	logLine    = regexp.MustCompile(`^[^:]* logs: `)
	clientLine = regexp.MustCompile(`^(?:[^:]* > )?(?:producer|consumer) (\d+)[^:]*: (?:(?:append|asked to send) (\d+))?`)
)

// narrow says which lines to keep.
func (f *focus) narrow(lines []traceLine) []bool {
	kept := make([]bool, len(lines))
	var logs []int
	messages := make([][]int, len(f.spans))
	for i, line := range lines {
		switch {
		case line.at > f.until:
		case faultLine.MatchString(line.text):
			kept[i] = true
			keepEnds(kept, logs, 2*endLines)
			logs = nil
		case logLine.MatchString(line.text):
			logs = append(logs, i)
		default:
			if n := slices.IndexFunc(f.spans, func(s span) bool { return s.holds(line.at) }); n >= 0 && !f.ofOthers(line) {
				messages[n] = append(messages[n], i)
			}
		}
		kept[i] = kept[i] || f.atEnd && i >= len(lines)-lastLines
	}
	keepEnds(kept, logs, 2*endLines)
	for _, stretch := range messages {
		keepEnds(kept, stretch, endLines)
	}
	return kept
}

func keepEnds(kept []bool, stretch []int, n int) {
	for place, i := range stretch {
		kept[i] = kept[i] || place < n || place >= len(stretch)-n
	}
}

// ofOthers reports whether a line is a client's traffic for some other operation.
func (f *focus) ofOthers(line traceLine) bool {
	match := clientLine.FindStringSubmatch(line.text)
	if match == nil {
		return false
	}
	return !slices.ContainsFunc(f.ops, func(op *history.Op) bool {
		sameRecord := match[2] == "" || match[2] == strconv.FormatInt(int64(op.Value), 10)
		return match[1] == strconv.Itoa(int(op.Client)) && sameRecord && span{op.Call, op.Return}.holds(line.at)
	})
}
