//go:build kafka

package conformance_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster/live"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/suite/conformance"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestALossAndItsControlOnKafka(t *testing.T) {
	kafka, err := live.New(live.Options{})
	require.NoError(t, err, "tests tagged kafka need KAFKA_HOME")
	report := planned(t, realLoss(t, "unclean-election-min-isr-2"))

	require.NoError(t, report.Replay(t.Context(), kafka, conformance.Options{
		Tries: 1, ControlTries: 1,
		Each: func(try *conformance.Try, run *results.Run) error {
			t.Log(try)
			if run == nil {
				return nil
			}
			var saved bytes.Buffer
			if err := history.Write(&saved, run.History); err != nil {
				return err
			}
			h, err := history.Read(&saved)
			if err == nil {
				assert.Equal(t, run.Report.Counts, checker.Check(h, checker.Options{}).Counts, "the saved history has the same anomalies")
			}
			return err
		},
	}))

	status, why := report.Verdict()
	require.Equal(t, results.Passed, status, why)
	loss, control := report.Rows[0].Tries, report.Rows[0].Control.Tries
	assert.Equal(t, scenario.CommittedLoss, loss[len(loss)-1].Loss)
	assert.Equal(t, scenario.NoLoss, control[len(control)-1].Loss)
	assert.Equal(t, loss[len(loss)-1].Faults, control[len(control)-1].Faults, "the control suffered every fault")
}
