package suite

import (
	"fmt"
	"strings"

	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/search"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// replays is what came of playing one scenario as often as its back end calls for.
type replays struct {
	// played is the first that failed, or else the last.
	played
	failed, of int
}

// rate says how often the scenario fails, where that is not all or nothing.
func (r *replays) rate() string {
	if r.of == 1 {
		return ""
	}
	return fmt.Sprintf("; it failed in %d of %d replays", r.failed, r.of)
}

func (st *SystemTest) varies() bool { return st.Backend.Traits().Varies }

// repeat plays a scenario once, or several times if runs vary.
func (st *SystemTest) repeat(s *scenario.Scenario) (replays, error) {
	if st.varies() {
		return st.playTimes(s, Replays, true)
	}
	return st.playTimes(s, 1, true)
}

// playTimes holds a timing that is not the file's own only to the harm that the file rules out.
func (st *SystemTest) playTimes(s *scenario.Scenario, n int, own bool) (replays, error) {
	r := replays{of: n}
	for range n {
		run, err := st.play(s)
		if err != nil {
			return r, err
		}
		if r.failed == 0 {
			r.played = run
		}
		if st.policy().Fails(run.Run) || len(run.Unmet) > 0 && (own || run.Loss != scenario.NoLoss) {
			r.failed++
		}
	}
	return r, nil
}

// glimpse is what a run of the search showed. It has no story, and is all there is to tell if it never fails again.
func glimpse(run *results.Run) string {
	a := judge.Worst(run)
	if reason, stack, _ := strings.Cut(run.Crash, "\n"); a == nil || run.Crash != "" {
		return strings.TrimSpace("CRASH: " + reason + "\n\n" + nodeFrames(stack))
	}
	text := fmt.Sprintf("ANOMALY: %s in partition %d", a.Kind, a.Partition)
	if a.Value != 0 {
		text += fmt.Sprintf(", of the record #%d at offset %d", a.Value, a.Offset)
	}
	return text
}

// retell makes the cell's counterexample that of a replay, as the search's own may have been one that passed.
func retell(cell *results.Cell, r *replays, shrunk bool) {
	was := cell.Counterexample
	cell.Counterexample = search.CellOf(r.Run).Counterexample
	if now := cell.Counterexample; now != nil {
		now.Unshrunk = !shrunk
		if shrunk {
			now.Block, now.Timings = was.Block, was.Timings
		}
	}
}
