package exam

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/search/shrink"
	"github.com/ackcheck/ackcheck/internal/suite/regress"
	"github.com/ackcheck/ackcheck/scenario"
)

// replaySaved plays the test's saved scenarios, up to the first that fails.
func (e *Exam) replaySaved(out *Outcome) error {
	saved, err := regress.Load(e.options.Dir, e.template.System)
	if err != nil {
		return err
	}
	for _, s := range saved {
		if out.decided() {
			break
		}
		if s.Faults != "" && s.Faults != e.options.Faults {
			out.Notes = append(out.Notes, fmt.Sprintf("%s is left out: it has %s faults", s.File, s.Faults))
			continue
		}
		// The fix may have been to the settings, so the file's own are out of date.
		fixed := s.Settings.FixedFlaws
		s.Settings = e.template.Settings
		s.Settings.FixedFlaws = slices.Concat(s.Settings.FixedFlaws, fixed)
		if err := e.replay(out, s); err != nil {
			return fmt.Errorf("playing %s with this test's settings: %w", s.File, err)
		}
	}
	return nil
}

// replay tries several timings, since any change to the code shifts the one that failed.
func (e *Exam) replay(out *Outcome, s *scenario.Scenario) error {
	var doubts []string
	conclusive := false
	for timing := range shrink.TimingSeeds {
		again, err := e.replayTiming(s, timing == 0)
		if err != nil {
			return err
		}
		run := again.played
		cell := ackcheck.CellOf(run.Run)
		if again.failed > 0 {
			out.Cell = cell
			heading := fmt.Sprintf("%s fails with seed %d%s", s.File, s.Seed, again.rate())
			out.fail(strings.Join(append(append([]string{heading}, run.Unmet...), e.tell(run)), "\n"))
			return nil
		}
		if e.wish.on && timing == 0 {
			out.Notes = append(out.Notes, fmt.Sprintf("%s does not fail with seed %d\n%s", s.File, s.Seed, e.tell(run)))
		}
		doubts = run.Doubts
		conclusive = conclusive || run.Verdict != checker.Inconclusive
		if cell.Expects && !conclusive { // A step that never ran has not met its expectations.
			out.doubt(s.File + ": " + strings.Join(doubts, "; "))
			return nil
		}
		s.Seed++
	}
	if !conclusive {
		out.Notes = append(out.Notes, fmt.Sprintf("%s no longer plays out in full: %s", s.File, strings.Join(doubts, "; ")))
	}
	return nil
}

// replayTiming gives the saved timing all of its replays, and any other the rest of them once it has failed.
func (e *Exam) replayTiming(s *scenario.Scenario, saved bool) (replays, error) {
	if saved {
		return e.repeat(s)
	}
	once, err := e.playTimes(s, 1, false)
	if err != nil || once.failed == 0 || !e.varies() {
		return once, err
	}
	rest, err := e.playTimes(s, regress.Replays-1, false)
	return replays{once.played, 1 + rest.failed, 1 + rest.of}, err
}
