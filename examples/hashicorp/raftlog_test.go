package raftlog_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/acktest"
	"github.com/ackcheck/ackcheck/cluster/bubble"
	raftlog "github.com/ackcheck/ackcheck/examples/hashicorp"
	"github.com/ackcheck/ackcheck/scenario"
)

// roomyPipeline is the MaxRPCsInFlight that raft had before 1.4.1. See TestFindsThePipelineDeadlock for why it is not today's 2.
const roomyPipeline = 130

func system(inFlight int, sync func(*bubble.File) error) bubble.System {
	return bubble.System{Name: "hashicorp/raft", Start: func(host *bubble.Host) (bubble.Server, error) {
		return raftlog.Start(host, inFlight, sync)
	}}
}

var sound = system(roomyPipeline, (*bubble.File).Sync)

// ACKCHECK_RUNS=1000 makes this the full search.
func TestLosesNothing(t *testing.T) {
	for _, faults := range []scenario.FaultClass{scenario.Process, scenario.Outage} {
		t.Run(string(faults), func(t *testing.T) {
			t.Parallel()
			result := acktest.CheckGoroutines(t, sound, acktest.Options{Faults: faults, Runs: 150, StrictReads: true})
			// Only changes of leader before healing count, and not a run's first election.
			if elections := result.Elections["other"]; elections < result.Runs/3 {
				t.Errorf("the faults forced only %d elections in %d runs", elections, result.Runs)
			}
		})
	}
}

// doomed is a test that is meant to fail. It keeps the message.
type doomed struct {
	testing.TB
	message string
}

func (d *doomed) Error(args ...any) { d.message = fmt.Sprint(args...) }

func TestFindsALazySync(t *testing.T) {
	lazily := func(file *bubble.File) error {
		time.AfterFunc(time.Second, func() { _ = file.Sync() })
		return nil
	}
	t.Chdir(t.TempDir()) // The failure is saved there, so that each run has to find it anew.
	t.Setenv("ACKCHECK_RUNS", "")
	test := &doomed{TB: t}
	found := acktest.CheckGoroutines(test, system(roomyPipeline, lazily), acktest.Options{Faults: scenario.Outage}).Counterexample
	t.Log(test.message)
	if found == nil || found.File == "" || !strings.Contains(test.message, "LOST: ") {
		t.Fatal("no loss was found and saved")
	}
	if found.Unshrunk || found.Faults > 5 {
		t.Errorf("it was left with %d faults, and at most 5 should do", found.Faults)
	}
}

// With raft's default of 2 requests in flight, a leader that is refused while it pipelines stops taking
// answers, and its sender waits for room for ever. No record is lost, but Shutdown never returns.
func TestFindsThePipelineDeadlock(t *testing.T) {
	// Each stall deposes a leader with requests on their way, and about half of them bring the deadlock about.
	stalls, err := scenario.Parse("", []byte("version: 1\nworkload: {shape: steady, producers: 3, interval: 500ms}\nsteps:\n"+
		strings.Repeat("  - {stall: leader, after: 15s, for: 8s, optional: true}\n", 25)))
	if err != nil {
		t.Fatal(err)
	}
	for inFlight, deadlocks := range map[int]bool{raft.DefaultMaxRPCsInFlight: true, roomyPipeline: false} {
		run, err := ackcheck.Run(t.Context(), bubble.New(system(inFlight, (*bubble.File).Sync)), stalls, ackcheck.Options{})
		if err != nil {
			t.Fatal(err)
		}
		reason, _, _ := strings.Cut(run.Crash, "\n")
		t.Logf("with %d in flight: %d lost; %s", inFlight, run.Report.Lost, cmp.Or(reason, "every goroutine ended"))
		if strings.Contains(run.Crash, "(*netPipeline).AppendEntries") != deadlocks || !deadlocks && run.Crash != "" {
			t.Errorf("with %d in flight, want a deadlock to be %t; got %q", inFlight, deadlocks, run.Crash)
		}
	}
}

func BenchmarkRuns(b *testing.B) {
	const runs = 500
	b.Chdir(b.TempDir())
	b.Setenv("ACKCHECK_RUNS", "")
	for b.Loop() {
		acktest.CheckGoroutines(b, sound, acktest.Options{Faults: scenario.Outage, Runs: runs})
	}
	b.ReportMetric(runs*float64(b.N)/b.Elapsed().Seconds(), "runs/s")
}
