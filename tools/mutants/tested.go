package mutants

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
)

// testedPackages has the directory of each package whose own tests can be scored.
var testedPackages = map[string]string{
	"checker": "checker",
	"judge":   "internal/judge",
}

// Selection says which mutants to try on their package's tests.
type Selection struct {
	Package string
	// File, when set, leaves out the package's other files.
	File string
	// Earlier, when set, is a printed TestScore, and leaves out all but the survivors that it lists.
	Earlier string
}

func (s Selection) excludes(m Mutant) bool {
	otherFile := s.File != "" && path.Base(s.File) != path.Base(m.File)
	settled := s.Earlier != "" && !strings.Contains(s.Earlier, m.ID+"  ")
	return otherFile || settled
}

// TestScore is how a package's tests did against its mutants.
type TestScore struct {
	// Survivors has those that are not listed as harmless.
	Survivors []Result

	mutants  int
	killed   Rate
	harmless int
	// stale and refuted are as in Score.
	stale, refuted []string
}

// MeasureTests tries a package's mutants on its own tests. Of the options it uses Tree, Jobs and Progress.
func MeasureTests(ctx context.Context, selection Selection, o Options) (*TestScore, error) {
	dir, ok := testedPackages[selection.Package]
	if !ok {
		return nil, fmt.Errorf("the package must be checker or judge, not %q", selection.Package)
	}
	code, err := load(ctx, o.Tree, dir)
	if err != nil {
		return nil, err
	}
	all := code.mutants()
	chosen := slices.DeleteFunc(slices.Clone(all), selection.excludes)
	if len(chosen) == 0 {
		return nil, errors.New("that leaves no mutant to try")
	}
	harmless, err := readHarmless(o.Tree, dir)
	if err != nil {
		return nil, err
	}
	results, err := tryOnTests(ctx, code, chosen, o)
	if err != nil {
		return nil, err
	}
	return newTestScore(all, results, harmless), nil
}

func tryOnTests(ctx context.Context, code *source, chosen []Mutant, o Options) (results []Result, err error) {
	err = withScratch(o.Tree, func(b builder) error {
		program, err := b.tests(ctx, code, chosen)
		if err != nil {
			return err
		}
		s, err := newSuite(ctx, program)
		if err != nil {
			return err
		}
		results, err = tryAll(ctx, s.try, chosen, o)
		return err
	})
	return results, err
}

func newTestScore(all []Mutant, results []Result, harmless map[string]string) *TestScore {
	s := &TestScore{mutants: len(all), stale: staleIDs(harmless, all)}
	for _, r := range results {
		s.killed.add(r.Outcome.Kind)
		survived := r.Outcome.Kind == outcome.Survived
		listed := harmless[r.ID] != ""
		switch {
		case survived && listed:
			s.harmless++
		case survived:
			s.Survivors = append(s.Survivors, r)
		case listed:
			s.refuted = append(s.refuted, r.ID)
		}
	}
	return s
}

// Print lists the survivors, and then the counts.
func (s *TestScore) Print(w io.Writer) {
	for _, r := range s.Survivors {
		if r.Reached {
			fmt.Fprintln(w, r.Mutant)
		} else {
			fmt.Fprintln(w, r.Mutant, "(never reached)")
		}
	}
	fmt.Fprintf(w, "\n%d of %d mutants\n", s.killed.Tried, s.mutants)
	fmt.Fprintln(w, "Killed:", s.killed)
	fmt.Fprintln(w, "Survived, and listed as harmless:", s.harmless)
	fmt.Fprintln(w, "Survived, and not listed:", len(s.Survivors))
	printWronglyListed(w, s.stale, s.refuted)
}
