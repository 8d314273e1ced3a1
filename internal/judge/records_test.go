package judge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/results"
)

func TestNoTimingMayDeleteARecordThatIsToBeKept(t *testing.T) {
	deleted := then(recordsDeleted, finalRead(0, 2))
	for name, c := range map[string]struct {
		edit edit
		want results.Status
	}{
		"it was acknowledged": {deleted, results.Failed},
		"it timed out":        {all(timedOut(1), deleted), results.Passed},
	} {
		s := playScript(t, sendsAB+"expect: {kept: [a]}", calm, timing{edit: c.edit})
		assert.Equal(t, c.want, s.Status(), name)
	}
}

func TestOnlyALossOfTheWorkloadsIsBlamedOnTheWorkload(t *testing.T) {
	const file = "partitions: 2\nfaults: outage\n" + sendsAB + "expect: {loss: committed, lost: [a]}"
	moveB := func(f *play.Facts) { f.Scenario.Steps[1].Partition, f.History.Ops[1].Partition = 1, 1 }
	for found, want := range map[checker.Anomaly]string{
		lost(9):                     "only [a] to be lost, but so were records of the workload",
		lost(2):                     "only [a] to be lost, but so was b",
		about(checker.Duplicate, 9): "",
	} {
		assert.Equal(t, want, unmet(t, judged(facts(t, file, moveB), lost(1), elsewhere(found)), "case: expected "), found)
	}
}
