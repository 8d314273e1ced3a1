package acktest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/atomicfile"
	"github.com/ackcheck/ackcheck/internal/shrink"
	"github.com/ackcheck/ackcheck/scenario"
)

// corpusDir is the folder of a test's saved scenarios. Each subtest has one inside its parent's.
func corpusDir(test string) string {
	safe := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '/' || r == '-' {
			return r
		}
		return '_'
	}, test)
	return filepath.Join("testdata", "ackcheck", filepath.FromSlash(safe))
}

// save names the file by its contents, so that the same failure is kept once.
func save(dir string, s *scenario.Scenario) (string, error) {
	saved := *s
	saved.Name = ""
	text := saved.Marshal()
	sum := sha256.Sum256(text)
	path := filepath.Join(dir, fmt.Sprintf("%s-%x.yaml", s.Faults, sum[:4]))
	err := atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
	if err != nil {
		return "", err
	}
	return path, nil
}

// replaySaved plays the test's saved scenarios, up to the first that fails.
func (c *check) replaySaved(out *outcome) error {
	entries, err := os.ReadDir(c.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext != ".yaml" && ext != ".yml" || out.failure != "" {
			continue
		}
		s, err := scenario.Load(filepath.Join(c.dir, entry.Name()))
		if err != nil {
			return err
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
	for range shrink.TimingSeeds {
		run, err := c.play(s, nil)
		if err != nil {
			return err
		}
		cell := ackcheck.CellOf(run)
		if c.fails(run) || len(run.Unmet) > 0 {
			out.cell = cell
			heading := fmt.Sprintf("%s fails with seed %d", s.File, s.Seed)
			out.failure = strings.Join(append(append([]string{heading}, run.Unmet...), tell(run)), "\n")
			return nil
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
