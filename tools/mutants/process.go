package mutants

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
	"github.com/ackcheck/ackcheck/tools/mutants/toggle"
)

// program has mutants compiled in, each behind its switch, and prints an outcome.
type program struct {
	path string
	// dir is where it runs.
	dir string
}

var goFailure = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

// run starts a process with one switch on, or none if number is 0. The time is the processor's.
func (p program) run(ctx context.Context, number int, args ...string) (o outcome.Outcome, took time.Duration, err error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Dir = p.dir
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
	default: // A process that was killed from outside says nothing of its mutant.
		return o, 0, fmt.Errorf("a trial ended without an outcome: %w\n%s", err, &stderr)
	}
}
