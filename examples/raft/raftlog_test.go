package raftlog_test

import (
	"fmt"
	"testing"

	"github.com/ackcheck/ackcheck/acktest"
	raftlog "github.com/ackcheck/ackcheck/examples/raft"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestLosesNothing(t *testing.T) {
	for _, faults := range []scenario.FaultClass{scenario.Process, scenario.Outage} {
		t.Run(string(faults), func(t *testing.T) {
			t.Parallel()
			result := acktest.Check(t, raftlog.System(raftlog.NoMistake), acktest.Options{Faults: faults})
			// Only changes of leader before healing count, and not a run's first election.
			if elections := result.Elections["other"]; elections < result.Runs/2 {
				t.Errorf("the faults forced only %d elections in %d runs", elections, result.Runs)
			}
			for _, mark := range raftlog.System(raftlog.NoMistake).Marks {
				if t.Log(mark, result.Marks[mark]); result.Marks[mark] < result.Runs/50 {
					t.Errorf("%s came only %d times in %d runs", mark, result.Marks[mark], result.Runs)
				}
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

func TestFindsMistakes(t *testing.T) {
	for _, planted := range []struct {
		name    string
		mistake raftlog.Mistake
		faults  scenario.FaultClass
	}{
		{"ack before commit", raftlog.AckBeforeCommit, scenario.Process},
		{"send before sync", raftlog.SendBeforeSync, scenario.Outage},
		{"forget vote", raftlog.ForgetVote, scenario.Process},
	} {
		t.Run(planted.name, func(t *testing.T) {
			t.Chdir(t.TempDir()) // The failure is saved there, so that each run has to find it anew.
			t.Setenv("ACKCHECK_RUNS", "20000")
			test := &doomed{TB: t}
			found := acktest.Check(test, raftlog.System(planted.mistake), acktest.Options{Faults: planted.faults}).Counterexample
			t.Log(test.message)
			if found == nil || found.File == "" || test.message == "" {
				t.Fatal("the mistake was not found")
			}
			t.Logf("shrunk to %d of at most 4 faults", found.Faults)
			if found.Faults > 4 {
				t.Errorf("it was shrunk to %d faults, and at most 4 should do", found.Faults)
			}
		})
	}
}
