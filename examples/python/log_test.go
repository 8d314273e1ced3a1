// Package python has a log that is written in Python, and shows how go test runs it.
package python

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/acktest"
	"github.com/ackcheck/ackcheck/cluster/program"
	"github.com/ackcheck/ackcheck/scenario"
)

func start(t testing.TB, args ...string) *program.Program {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("there is no python3")
	}
	script, err := filepath.Abs("log.py")
	require.NoError(t, err)
	p, err := program.Start(append([]string{"python3", script}, args...), program.Options{})
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return p
}

func TestLosesNothing(t *testing.T) {
	for _, faults := range []scenario.FaultClass{scenario.Outage, scenario.Disk} {
		t.Run(string(faults), func(t *testing.T) {
			acktest.Check(t, start(t).System(), acktest.Options{Faults: faults, Runs: 200})
		})
	}
}

// doomed is a test that is meant to fail. It keeps the message.
type doomed struct {
	testing.TB
	message string
}

func (d *doomed) Error(args ...any) { d.message = fmt.Sprint(args...) }

func TestFindsTheMissingSync(t *testing.T) {
	p, test := start(t, "--no-sync"), &doomed{TB: t}
	t.Chdir(t.TempDir()) // The failure is saved there, so that each run has to find it anew.
	acktest.Check(test, p.System(), acktest.Options{Faults: scenario.Outage})
	t.Log(test.message)
	assert.Contains(t, test.message, "(shrunk)")
	assert.Contains(t, test.message, "LOST")
}

func BenchmarkRuns(b *testing.B) {
	system, runs := start(b).System(), 0
	for b.Loop() {
		runs += acktest.Check(b, system, acktest.Options{Faults: scenario.Outage}).Runs
	}
	b.ReportMetric(float64(runs)/b.Elapsed().Seconds(), "runs/s")
}
