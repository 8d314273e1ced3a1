package conformance_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/suite/conformance"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

var once = conformance.Options{Tries: 1, ControlTries: 1}

func realLoss(t *testing.T, name string) conformance.Case {
	t.Helper()
	s, err := scenario.Load("../../../scenarios/real/" + name + ".yaml")
	require.NoError(t, err)
	return conformance.Case{Name: name, Scenario: s}
}

func written(t *testing.T, name, text string) conformance.Case {
	t.Helper()
	s, err := scenario.Parse(name, []byte("version: 1\n"+text))
	require.NoError(t, err)
	return conformance.Case{Name: name, Scenario: s}
}

func planned(t *testing.T, cases ...conformance.Case) *conformance.Report {
	t.Helper()
	report, err := conformance.Plan(t.Context(), model.Kafka(), cases, 100)
	require.NoError(t, err)
	return report
}

// wayward is a Kafka that does not keep to the settings that it is given.
type wayward struct {
	cluster.Backend
	alter func(*scenario.Settings) error
}

func (w wayward) Open(ctx context.Context, setup cluster.Setup) (cluster.Cluster, error) {
	setup.Scenario = new(*setup.Scenario)
	if err := w.alter(&setup.Scenario.Settings); err != nil {
		return nil, err
	}
	return w.Backend.Open(ctx, setup)
}

func TestEachNamedLossHasTheNearestControl(t *testing.T) {
	for name, change := range map[string]string{
		"acks-1-isolated-leader":     "acks=all",
		"unclean-election-min-isr-1": "unclean.leader.election.enable=false",
		"unclean-election-min-isr-2": "unclean.leader.election.enable=false",
		"last-replica-standing":      "elr=true",
		"power-loss-plus-kill":       "flush.messages=1",
		"wipe-min-isr-1":             "min.insync.replicas=2",
	} {
		t.Run(name, func(t *testing.T) {
			report := planned(t, realLoss(t, name))
			require.NoError(t, report.Replay(t.Context(), model.Kafka(), conformance.Options{Tries: 3, ControlTries: 2, Jobs: 2}))
			status, why := report.Verdict()
			assert.Equal(t, results.Passed, status, why)
			row := report.Rows[0]
			assert.Equal(t, []string{change}, row.Control.Changes)
			require.Len(t, row.Tries, 3)
			require.Len(t, row.Control.Tries, 2)
			assert.Equal(t, row.Tries[0].Faults, row.Control.Tries[0].Faults)
		})
	}
}

func TestAKafkaThatDiffersDoesNotPass(t *testing.T) {
	for name, c := range map[string]struct {
		alter  func(*scenario.Settings) error
		status results.Status
		says   string
	}{
		"its control loses": {func(s *scenario.Settings) error { s.ELR = false; return nil }, results.Failed, "control.1 (0 s): breaks"},
		"it loses nothing":  {func(s *scenario.Settings) error { s.FlushMessages = 1; return nil }, results.Failed, ".2 (0 s): differs: nothing was lost"},
		"it will not start": {func(*scenario.Settings) error { return errors.New("no port") }, results.Inconclusive, "inconclusive: no port"},
	} {
		t.Run(name, func(t *testing.T) {
			report := planned(t, realLoss(t, "last-replica-standing"))
			require.NoError(t, report.Replay(t.Context(), wayward{model.Kafka(), c.alter}, conformance.Options{
				Tries: 1, ControlTries: 1,
				Each: func(try *conformance.Try, _ *results.Run) error { try.Seconds = 0; return nil },
			}))
			status, _ := report.Verdict()
			assert.Equal(t, c.status, status)
			var text strings.Builder
			require.NoError(t, report.Document().Write(&text, page.Text))
			assert.Contains(t, text.String(), c.says)
		})
	}
}

func TestAnInterruptionKeepsWhatFinished(t *testing.T) {
	report := planned(t, realLoss(t, "acks-1-isolated-leader"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := once
	o.Each = func(*conformance.Try, *results.Run) error { cancel(); return nil }
	require.NoError(t, report.Replay(ctx, model.Kafka(), o))

	var markdown, saved strings.Builder
	require.NoError(t, errors.Join(report.Document().Write(&markdown, page.Markdown), report.Document().Write(&saved, page.JSON)))
	assert.Contains(t, markdown.String(), "| tail loss | 1 of 1 | 1 of 1 | acks=all | not run |")
	var read struct{ Status results.Status }
	require.NoError(t, json.Unmarshal([]byte(saved.String()), &read))
	assert.Equal(t, results.Inconclusive, read.Status)
}

func TestAControlHasARecordToLose(t *testing.T) {
	report := planned(t, written(t, "refused", `
settings: {acks: 1, min.insync.replicas: 2}
steps: [{kill: [2, 3]}, {send: first, when: {isr: [1]}}, {power-loss: 1, after: 1s}]`))
	require.NoError(t, report.Replay(t.Context(), model.Kafka(), once))
	status, why := report.Verdict()
	assert.Equal(t, results.Passed, status, why)
	assert.Equal(t, []string{"acks=all", "flush.messages=1"}, report.Rows[0].Control.Changes)
}

func TestWhatCannotBeCompared(t *testing.T) {
	report := planned(t, written(t, "slow", "steps: [{slow-disk: 1, delay: 1s}]"))
	require.NoError(t, report.Replay(t.Context(), model.Kafka(), once))
	status, _ := report.Verdict()
	assert.Equal(t, results.Inconclusive, status)
	assert.Contains(t, report.Rows[0].LeftOut, "slow-disk")
	stuck := planned(t, written(t, "stuck", "steps: [{kill: 1}]\nexpect: {anomaly: no-recovery}"))
	assert.Contains(t, stuck.Rows[0].LeftOut, "failure to recover")

	wrong := written(t, "wrong", "steps: [{send: a}]\nexpect: {loss: tail}")
	_, err := conformance.Plan(t.Context(), model.Kafka(), []conformance.Case{wrong}, 100)
	assert.ErrorContains(t, err, "does not pass in the simulator")
}

func TestDistinct(t *testing.T) {
	kept := conformance.Distinct([]conformance.Case{
		written(t, "first", "steps: [{kill: 1}, {pause: 2}]\nexpect: {loss: committed}"),
		written(t, "renumbered", "settings: {acks: 1}\nsteps: [{pause: 3}, {kill: 2, after: 1s}]\nexpect: {loss: committed}"),
		written(t, "tail", "steps: [{kill: 1}, {pause: 2}]\nexpect: {loss: tail}"),
		written(t, "other fault", "steps: [{wipe: 1}, {pause: 2}]\nexpect: {loss: committed}"),
		written(t, "unclean", "settings: {unclean.leader.election.enable: true}\nsteps: [{kill: 1}, {pause: 2}]\nexpect: {loss: committed}"),
	})
	require.Len(t, kept, 4)
	assert.Equal(t, []string{"renumbered"}, kept[0].Alike)
}

func TestTheSameEndingByOtherStepsDiffers(t *testing.T) {
	c := written(t, "detour", "settings: {min.insync.replicas: 2}\nsteps: [send: a, pause: 3, wait: {isr: [1, 2]}, pause: 2, wait: {isr: [1]}]")
	withoutELR := wayward{model.Kafka(), func(s *scenario.Settings) error { s.ELR = false; return nil }}
	const difference = "change 2 of events-0 differs: real brokers had {Leader: 1  Isr: 1  Elr: none}, and the model {Leader: 1  Isr: 1  Elr: 2}"
	for stepByStep, want := range map[bool]results.Status{true: results.Failed, false: results.Passed} {
		c.StepByStep = stepByStep
		report := planned(t, c)
		require.NoError(t, report.Replay(t.Context(), withoutELR, once))
		status, _ := report.Verdict()
		assert.Equal(t, want, status)
		var text strings.Builder
		require.NoError(t, report.Document().Write(&text, page.Text))
		assert.Contains(t, text.String(), difference)
	}
	report := planned(t, c)
	require.NoError(t, report.Replay(t.Context(), model.Kafka(), once))
	assert.True(t, report.Rows[0].Tries[0].SameSteps)
}

func TestAScenarioForAnotherReleaseIsHeldToTheModelOfThisOne(t *testing.T) {
	s, err := scenario.Load("../../../scenarios/stories/elr-saves-the-record.yaml")
	require.NoError(t, err)
	row := planned(t, conformance.Case{Name: "elr", Scenario: s, Release: "3.9"}).Rows[0]
	assert.Equal(t, "4.4", row.WrittenFor)
	assert.Equal(t, scenario.CommittedLoss, row.Loss)
	assert.Equal(t, []string{"flush.messages=1"}, row.Control.Changes)
}
