package view

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestLinearizableNeedsEvidence(t *testing.T) {
	held := results.Cell{Faults: scenario.Process, Promised: true, Counts: results.Counts{Runs: 9}}
	broke := results.Cell{Faults: scenario.Process, Counts: results.Counts{Runs: 9, RunsNotLinearizable: 1}}
	lucky := results.Cell{Faults: scenario.Process, Counts: results.Counts{Runs: 9}}
	unrun := results.Cell{Faults: scenario.Process, Promised: true}
	outage := results.Cell{Faults: scenario.Outage, Counts: broke.Counts}
	measured := results.Cell{Faults: scenario.Outage, Counts: broke.Counts, Linearizable: new(true)}
	for want, rows := range map[string][][]*results.Cell{
		"yes, unless LOST": {{&held}, {&outage, &held}, {&measured}}, "no": {{&broke}}, "not known": {{&unrun}, {&lucky}, {&outage}},
	} {
		for _, cells := range rows {
			assert.Equal(t, want, linearizable(results.Row{Acks: history.AcksAll, Cells: cells}))
		}
	}
	assert.Equal(t, "anomaly", outage.Label(), "a cell that is not LOST says for itself that it was not linearizable")
}
