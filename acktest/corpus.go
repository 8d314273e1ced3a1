package acktest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/regress"
	"github.com/ackcheck/ackcheck/internal/shrink"
	"github.com/ackcheck/ackcheck/scenario"
)

// replaySaved plays the test's saved scenarios, up to the first that fails.
func (c *check) replaySaved(out *outcome) error {
	saved, err := regress.Load(c.dir, c.template.System)
	if err != nil {
		return err
	}
	for _, s := range saved {
		if out.failure != "" {
			break
		}
		if s.Faults != "" && s.Faults != c.options.Faults {
			out.notes = append(out.notes, fmt.Sprintf("%s is left out: it has %s faults", s.File, s.Faults))
			continue
		}
		// The fix may have been to the settings, so the file's own are out of date.
		fixed := s.Settings.FixedFlaws
		s.Settings = c.template.Settings
		s.Settings.FixedFlaws = slices.Concat(s.Settings.FixedFlaws, fixed)
		if err := c.replay(out, s); err != nil {
			return fmt.Errorf("playing %s with this test's settings: %w", s.File, err)
		}
	}
	return nil
}

// replay tries several timings, since any change to the code shifts the one that failed.
func (c *check) replay(out *outcome, s *scenario.Scenario) error {
	var doubts []string
	conclusive := false
	for timing := range shrink.TimingSeeds {
		again, err := c.replayTiming(s, timing == 0)
		if err != nil {
			return err
		}
		run := again.played
		cell := ackcheck.CellOf(run.Run)
		if again.failed > 0 {
			out.cell = cell
			heading := fmt.Sprintf("%s fails with seed %d%s", s.File, s.Seed, again.rate())
			out.failure = strings.Join(append(append([]string{heading}, run.Unmet...), c.tell(run)), "\n")
			return nil
		}
		if c.wish.on && timing == 0 {
			out.notes = append(out.notes, fmt.Sprintf("%s does not fail with seed %d\n%s", s.File, s.Seed, c.tell(run)))
		}
		doubts = run.Doubts
		conclusive = conclusive || run.Verdict != checker.Inconclusive
		if cell.Expects {
			// Expectations are written for one timing, and a step that never ran has not met its own.
			if !conclusive {
				out.failure = fmt.Sprintf("INCONCLUSIVE: %s: %s", s.File, strings.Join(doubts, "; "))
			}
			return nil
		}
		s.Seed++
	}
	if !conclusive {
		out.notes = append(out.notes, fmt.Sprintf("%s no longer plays out in full: %s", s.File, strings.Join(doubts, "; ")))
	}
	return nil
}

// replayTiming gives the saved timing all of its replays, and any other the rest of them once it has failed.
func (c *check) replayTiming(s *scenario.Scenario, saved bool) (replays, error) {
	if saved {
		return c.repeat(s)
	}
	once, err := c.playTimes(s, 1)
	if err != nil || once.failed == 0 || !c.varies() {
		return once, err
	}
	rest, err := c.playTimes(s, regress.Replays-1)
	return replays{once.played, 1 + rest.failed, 1 + rest.of}, err
}
