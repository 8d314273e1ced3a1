package suite

import (
	"fmt"
	"regexp"
	"time"

	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

const determinismRules = "A node must not use goroutines, the wall clock, map order, global randomness or state that outlives a run."

// sample is a run of the search that is played again.
type sample struct {
	scenario *scenario.Scenario
	summary  string
}

// sampled picks the first runs, and then ever fewer, as tracing is slow.
func sampled(run int) bool { return run <= 16 || run <= 1024 && run%64 == 0 || run%1024 == 0 }

func sampleOf(run *results.Run) sample {
	var end time.Duration
	ops := run.History.Ops
	if len(ops) > 0 {
		end = ops[len(ops)-1].Call
	}
	return sample{run.Scenario, fmt.Sprintf("%s, with %d operations, the last at %s", run.Verdict, len(ops), end)}
}

// compare plays each sample twice more, and fails the test at the first difference, unless runs may vary.
func (st *SystemTest) compare(out *Outcome, samples []sample) error {
	for i, s := range samples {
		if st.varies() || i > 0 && st.outOfTime() {
			break
		}
		var traces [2][]traceLine
		var run *results.Run
		for j := range traces {
			var err error
			if traces[j], run, err = st.trace(s.scenario); err != nil {
				return err
			}
		}
		same, difference := firstDifference(traces[0], traces[1])
		if again := sampleOf(run).summary; difference == "" && again != s.summary {
			difference = fmt.Sprintf("a scenario ended differently when it was traced\n  first:  %s\n  second: %s", s.summary, again)
			if run.Crash != "" {
				difference += "\n" + run.Crash
			}
		}
		if difference != "" {
			out.fail("NOT DETERMINISTIC: " + difference + "\n" + determinismRules + st.wish.show(&tape{lines: traces[0][:same]}, nil))
			out.unsaved = s.scenario
			out.Cell.Counterexample = nil // It was shrunk by runs that do not repeat.
			break
		}
	}
	return nil
}

func (st *SystemTest) outOfTime() bool { return passed(st.shrinkBy) || st.ctx.Err() != nil }

// trace returns every event of a run, and then what its clients saw.
func (st *SystemTest) trace(s *scenario.Scenario) ([]traceLine, *results.Run, error) {
	t := &tape{}
	run, err := st.once(s, play.Options{Trace: t.add})
	if err != nil {
		return nil, nil, err
	}
	lines, _ := t.read()
	for _, op := range run.History.Ops {
		lines = append(lines, traceLine{op.Call, fmt.Sprintf("operation %+v", op)})
	}
	return lines, run, nil
}

// address matches a pointer inside a message, which differs between any two runs.
var address = regexp.MustCompile(`0x[0-9a-f]{6,}`)

// firstDifference also returns how many lines come before it.
func firstDifference(a, b []traceLine) (same int, difference string) {
	line := func(lines []traceLine, i int) string {
		if i >= len(lines) {
			return "(the run is over)"
		}
		return lines[i].at.String() + " " + lines[i].text
	}
	for i := range max(len(a), len(b)) {
		x, y := line(a, i), line(b, i)
		if x != y && address.ReplaceAllString(x, "0x") != address.ReplaceAllString(y, "0x") {
			return i, fmt.Sprintf("two runs of one scenario differ at event %d\n  first:  %s\n  second: %s", i+1, x, y)
		}
	}
	return len(a), ""
}
