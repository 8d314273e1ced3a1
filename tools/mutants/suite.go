package mutants

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
)

// suite tries mutants on their package's own tests.
type suite struct {
	program program
	// tests has the quickest first.
	tests []test
}

// test is a top-level test, as it ran with every switch off.
type test struct {
	name    string
	took    time.Duration
	reached []int
}

var testName = regexp.MustCompile(`(?m)^(Test|Fuzz|Example)\S*`)

// newSuite runs each test by itself, and requires it to pass.
func newSuite(ctx context.Context, p program) (*suite, error) {
	listed, err := exec.CommandContext(ctx, p.path, "-test.list=.").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("listing the tests: %w\n%s", err, listed)
	}
	s := &suite{program: p}
	for _, name := range testName.FindAllString(string(listed), -1) {
		o, took, err := s.run(ctx, name, 0, time.Hour)
		if err != nil {
			return nil, err
		}
		if o.Kind != outcome.Survived {
			return nil, fmt.Errorf("%s does not pass without a mutant: %s", name, cmp.Or(o.Detail, string(o.Kind)))
		}
		s.tests = append(s.tests, test{name: name, took: took, reached: o.Reached})
	}
	slices.SortFunc(s.tests, func(a, b test) int { return cmp.Compare(a.took, b.took) })
	return s, nil
}

// try runs the tests that reach a mutant, until one catches it.
func (s *suite) try(ctx context.Context, m Mutant, number int) (Result, error) {
	result := Result{Mutant: m, Outcome: outcome.Outcome{Kind: outcome.Survived}}
	for _, t := range s.tests {
		if !slices.Contains(t.reached, number) {
			continue
		}
		result.Reached = true
		o, _, err := s.run(ctx, t.name, number, 10*t.took+time.Second/2)
		if err != nil || o.Kind != outcome.Survived {
			result.Outcome = o
			return result, err
		}
	}
	return result, nil
}

func (s *suite) run(ctx context.Context, name string, number int, limit time.Duration) (outcome.Outcome, time.Duration, error) {
	// The timeout is for a test that blocks, and so uses no processor time.
	return s.program.run(ctx, number, "-test.run=^"+name+"$", "-test.failfast", "-test.timeout=2m", fmt.Sprint("-limit=", limit))
}
