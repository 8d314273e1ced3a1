package results_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestLabelAndStatus(t *testing.T) {
	type counts = results.Counts
	tail, committed := counts{Runs: 9, RunsLosingAcked: 1}, counts{Runs: 9, RunsLosingAcked: 1, RunsLosingCommitted: 1}
	for _, c := range []struct {
		cell   results.Cell
		label  string
		status results.Status
	}{
		{results.Cell{PromisedAcked: true, Counts: counts{Runs: 9}}, "no loss", results.Passed},
		{results.Cell{Counts: counts{Runs: 9}}, "not found", results.Passed},
		{results.Cell{PromisedAcked: true, Counts: counts{Runs: 9, RunsInconclusive: 9}}, "? inconclusive", results.Inconclusive},
		{results.Cell{PromisedAcked: true, Counts: counts{Runs: 9, RunsInconclusive: 4, RunsBeyondClass: 5}}, "? inconclusive", results.Inconclusive},
		{results.Cell{PromisedAcked: true}, "? inconclusive", results.Inconclusive},
		{results.Cell{Counts: committed}, "LOST", results.Passed},
		{results.Cell{Counts: committed, FailOn: scenario.CommittedLoss}, "LOST", results.Failed},
		{results.Cell{Counts: tail, FailOn: scenario.CommittedLoss, Promised: true}, "tail", results.Passed},
		{results.Cell{Counts: tail, FailOn: scenario.CommittedLoss}, "tail", results.Inconclusive},
		{results.Cell{Counts: tail, FailOn: scenario.TailLoss}, "tail", results.Failed},
		{results.Cell{Counts: tail, FailOn: scenario.TailLoss, Expects: true}, "tail", results.Failed},
		{results.Cell{Counts: tail, FailOn: scenario.TailLoss, Expects: true, ExpectsFailure: true}, "tail", results.Passed},
		{results.Cell{PromisedAcked: true, Counts: counts{Runs: 9, Violations: 1}}, "!! anomaly", results.Failed},
	} {
		judge.Policy{FailOn: c.cell.FailOn}.Cell(&c.cell)
		assert.Equal(t, c.label, c.cell.Label(), "%+v", c.cell)
		assert.Equal(t, c.status, c.cell.Status(), "%+v", c.cell)
	}
}

func TestAPercentileIsNeverAboveTheMaximum(t *testing.T) {
	one, total := results.NewCounts(), results.NewCounts()
	one.AckLatency.Note(70 * time.Millisecond)
	total.Add(&one)
	assert.Equal(t, int64(70), total.AckLatency.P99Millis)
}

func TestGreenNeedsNineConclusiveRunsInTen(t *testing.T) {
	cell := results.Cell{PromisedAcked: true, Counts: results.Counts{Runs: 100, RunsInconclusive: 7, RunsBeyondClass: 3}}
	judge.Policy{}.Cell(&cell)
	assert.Equal(t, []string{"no loss", "no loss in 90 runs"}, []string{cell.Label(), cell.Reason()})
	cell.RunsInconclusive++
	judge.Policy{}.Cell(&cell)
	assert.Equal(t, results.Inconclusive, cell.Status())
	assert.Equal(t, "? inconclusive", cell.Label())
}
