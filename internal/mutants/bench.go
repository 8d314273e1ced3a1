package mutants

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/internal/mutants/outcome"
	"github.com/ackcheck/ackcheck/internal/mutants/toggle"
)

// bench starts trials, each in a process of its own.
type bench struct {
	program string
	runs    int
	seed    uint64
	limit   time.Duration
	// unmutated is the outcome with every switch off.
	unmutated outcome.Outcome
}

// calibrate requires the unmutated model to pass, and sets the time limit by it.
func (b *bench) calibrate(ctx context.Context) error {
	b.limit = 24 * time.Hour
	o, took, err := b.start(ctx, 0)
	if err != nil {
		return err
	}
	if o.Kind != outcome.Survived {
		return fmt.Errorf("the unmutated model does not pass: %s", describe(o))
	}
	b.unmutated, b.limit = o, (10*took + time.Minute).Round(time.Second)
	return nil
}

// try returns the fate of the mutant behind a switch.
func (b *bench) try(ctx context.Context, m Mutant, number int) (Result, error) {
	// Until its switch is asked, a mutant is the unmutated model.
	if !slices.Contains(b.unmutated.Reached, number) {
		return Result{Mutant: m, Outcome: outcome.Outcome{Kind: outcome.Survived}}, nil
	}
	o, _, err := b.start(ctx, number)
	changed := o.Histories != b.unmutated.Histories
	o.Histories, o.Reached = 0, nil
	return Result{Mutant: m, Outcome: o, Reached: true, ChangedHistory: changed && o.Kind == outcome.Survived}, err
}

var goFailure = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

func (b *bench) start(ctx context.Context, number int, args ...string) (o outcome.Outcome, took time.Duration, err error) {
	args = append(args, fmt.Sprint("-runs=", b.runs), fmt.Sprint("-seed=", b.seed), fmt.Sprint("-limit=", b.limit))
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, b.program, args...)
	cmd.Env = append(os.Environ(), fmt.Sprint(toggle.Variable, "=", number), "GOMAXPROCS=1")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch failure := goFailure.FindString(stderr.String()); {
	case err == nil:
		err = json.Unmarshal(out, &o)
		return o, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err
	case strings.Contains(failure, "out of memory"):
		return outcome.Outcome{Kind: outcome.OutOfMemory}, 0, nil
	case failure != "":
		return outcome.Outcome{Kind: outcome.Crash, Detail: failure}, 0, nil
	default: // A trial that was killed from outside says nothing of its mutant.
		return o, 0, fmt.Errorf("a trial ended without an outcome: %w\n%s", err, &stderr)
	}
}

func describe(o outcome.Outcome) string {
	description := string(o.Kind)
	if o.Detail != "" {
		description += " (" + o.Detail + ")"
	}
	if o.Cell != "" {
		description += " in " + o.Cell
	}
	return fmt.Sprintf("%s, after %d runs", description, o.Runs)
}
