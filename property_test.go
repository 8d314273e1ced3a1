package ackcheck_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func unshrunk(t *testing.T) context.Context {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	stop()
	return ctx
}

func TestLaterStepsNeverClearALoss(t *testing.T) {
	t.Parallel()
	var losing []*scenario.Scenario
	o := ackcheck.SearchOptions{Runs: 60, Seed: 3, Jobs: 1, Shrinking: unshrunk(t), Each: func(run *results.Run) {
		if run.Loss != scenario.NoLoss {
			losing = append(losing, new(*run.Scenario))
		}
	}}
	searchKafka(t, o, kafkaTemplate(history.AcksLeader, 2, false, scenario.Process), kafkaTemplate(history.AcksNone, 1, true, scenario.Power),
		kafkaTemplate(history.AcksAll, 1, true, scenario.Disk), kafkaTemplate(history.AcksAll, 2, false, scenario.Outage))

	// The loss is over and done with once the cluster is whole again.
	settle := strings.Repeat("{cure: oldest, optional: true}, ", 30) + "{wait: isr-full, within: 5m, optional: true}, {wait: 3m}"
	endings := []string{
		"{delete-topic: }",
		"{delete-records: }",
		"{set: {retention.ms: 1000}}, {wait: 11m}",
		"{set: {retention.ms: 1000}}, {wait: 11m}, {delete-records: }, {delete-topic: }",
	}
	extended := func(s *scenario.Scenario, steps string) *results.Run {
		more, err := scenario.Parse("more", fmt.Appendf(nil, "{version: 1, steps: [%s]}", steps))
		require.NoError(t, err)
		longer := *s
		longer.Steps = slices.Concat(s.Steps, more.Steps)
		run, err := ackcheck.Run(t.Context(), model.Kafka(), &longer, ackcheck.Options{})
		require.NoError(t, err)
		return run
	}
	tried := 0
	for i, s := range losing {
		before := extended(s, settle)
		if before.Loss == scenario.NoLoss {
			continue
		}
		tried++
		after := extended(s, settle+", "+endings[i%len(endings)])
		if after.Loss == scenario.NoLoss && after.Verdict == checker.Valid || before.Loss == scenario.CommittedLoss && after.Loss == scenario.TailLoss {
			t.Fatalf("a loss of %s became %s in:\n%s", before.Loss, after.Loss, after.Scenario.Marshal())
		}
	}
	assert.Greater(t, tried, 40)
}

func TestACellIsTheSameAloneAndInATable(t *testing.T) {
	t.Parallel()
	templates := []scenario.Scenario{
		kafkaTemplate(history.AcksAll, 2, false, scenario.Power), kafkaTemplate(history.AcksLeader, 1, true, scenario.Process),
		kafkaTemplate(history.AcksAll, 1, false, scenario.Disk),
	}
	o := ackcheck.SearchOptions{Runs: 40, Seed: 5}
	table := searchKafka(t, o, templates...)
	for i, template := range templates {
		assert.Equal(t, table.Cells[i], searchKafka(t, o, template).Cells[0])
	}
}

func TestEventsGrowInStepWithPartitions(t *testing.T) {
	t.Parallel()
	events := func(partitions int) int64 {
		template := kafkaTemplate(history.AcksAll, 2, false, scenario.Process)
		template.Settings.Topics[0].Partitions = partitions
		return searchKafka(t, ackcheck.SearchOptions{Runs: 4, Seed: 1}, template).Cells[0].Events
	}
	assert.Less(t, events(300), 15*events(30))
}
