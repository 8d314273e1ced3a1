package play

import (
	"slices"
	"testing"
	"time"

	"github.com/ackcheck/ackcheck/internal/draw"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
	"github.com/ackcheck/ackcheck/workloads"
)

func startTraffic(t *testing.T, s *scenario.Scenario, custom ...workloads.Workload) *traffic {
	t.Helper()
	var clients traffic
	require.NoError(t, clients.reset(s, custom))
	clients.start(0)
	return &clients
}

func TestDrawnWorkloadsAreValidAndReachEveryPartition(t *testing.T) {
	for seed := range uint64(100) {
		d := draw.Drawer{Rand: rng.New(seed)}
		s := &scenario.Scenario{Seed: seed, Settings: scenario.DefaultSettings(), Workload: d.Workload(4)}
		s.Settings.Topics[0].Partitions = 4
		assert.NoError(t, s.Validate())
		clients := startTraffic(t, s)
		written := map[history.Partition]bool{}
		for now := clients.due; now < 10*time.Minute; now = clients.due {
			r, err := clients.next(now)
			require.NoError(t, err)
			written[r.Partition] = written[r.Partition] || r.Kind == history.Send
			clients.answered(r.Client, now)
		}
		assert.Equal(t, map[history.Partition]bool{0: true, 1: true, 2: true, 3: true}, written, "seed %d", seed)
	}
}

func TestAProducerWaitsWhenNothingIsAnsweredAndStopsAtItsLastRecord(t *testing.T) {
	clients := startTraffic(t, &scenario.Scenario{
		Settings: scenario.DefaultSettings(), Workload: scenario.Workload{Producers: 1, Interval: time.Second, Records: 7},
	})
	sends := func() (n int) {
		for ; clients.due != history.Never; n++ {
			_, err := clients.next(clients.due)
			require.NoError(t, err)
		}
		return n
	}
	assert.Equal(t, 6, sends())
	clients.answered(0, time.Minute)
	clients.answered(0, time.Minute)
	assert.Equal(t, 1, sends())
}

type always workloads.Request

func (always) Name() string { return "always" }

func (a always) Start(workloads.Client) func() workloads.Request {
	return func() workloads.Request { return workloads.Request(a) }
}

func TestAUsersWorkloadIsHeldToWhatClientsCanDo(t *testing.T) {
	s := &scenario.Scenario{Settings: scenario.DefaultSettings(), Workload: scenario.Workload{Producers: 1, Interval: time.Second, Custom: "always"}}
	assert.ErrorContains(t, new(traffic).reset(s, nil), `the workload "always" is written in Go`)
	for want, request := range map[string]always{"chose partition 1": {Partition: 1}, "producers send": {Kind: history.FinalRead}} {
		clients := startTraffic(t, s, request)
		_, err := clients.next(clients.due)
		assert.ErrorContains(t, err, want)
	}
}

func TestSharedPollsKeepTheirRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var memory polled
		var given, shared [][]history.Record
		for range 20 {
			from, generation := rapid.IntRange(0, 8).Draw(t, "from"), rapid.IntRange(0, 1).Draw(t, "generation")
			var records []history.Record
			for offset := range rapid.IntRange(1, 5).Draw(t, "length") {
				records = append(records, history.Record{Offset: history.Offset(from + offset), Value: history.Value(100*generation + from + offset)})
			}
			given, shared = append(given, slices.Clone(records)), append(shared, memory.share(0, records))
		}
		assert.Equal(t, given, shared)
	})
}
