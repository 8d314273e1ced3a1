package workloads

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

func startTraffic(t *testing.T, s *scenario.Scenario, custom ...Workload) *Traffic {
	t.Helper()
	var clients Traffic
	require.NoError(t, clients.Reset(s, custom))
	clients.Start(0)
	return &clients
}

func TestDrawnWorkloadsAreValidAndReachEveryPartition(t *testing.T) {
	for seed := range uint64(100) {
		random := rng.New(seed)
		s := &scenario.Scenario{Seed: seed, Settings: scenario.DefaultSettings(), Workload: Draw(4, random.N)}
		s.Settings.Topics[0].Partitions = 4
		assert.NoError(t, s.Validate())
		clients := startTraffic(t, s)
		written := map[history.Partition]bool{}
		for now := clients.due; now < 10*time.Minute; now = clients.due {
			r, err := clients.Next(now)
			require.NoError(t, err)
			written[r.Partition] = written[r.Partition] || r.Kind == history.Send
			clients.Answered(r.Client, now)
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
			_, err := clients.Next(clients.due)
			require.NoError(t, err)
		}
		return n
	}
	assert.Equal(t, 6, sends())
	clients.Answered(0, time.Minute)
	clients.Answered(0, time.Minute)
	assert.Equal(t, 1, sends())
}

type always Request

func (always) Name() string { return "always" }

func (a always) Start(Client) func() Request {
	return func() Request { return Request(a) }
}

func TestAUsersWorkloadIsHeldToWhatClientsCanDo(t *testing.T) {
	s := &scenario.Scenario{Settings: scenario.DefaultSettings(), Workload: scenario.Workload{Producers: 1, Interval: time.Second, Custom: "always"}}
	assert.ErrorContains(t, new(Traffic).Reset(s, nil), `the workload "always" is written in Go`)
	for want, request := range map[string]always{"chose partition 1": {Partition: 1}, "producers send": {Kind: history.FinalRead}} {
		clients := startTraffic(t, s, request)
		_, err := clients.Next(clients.due)
		assert.ErrorContains(t, err, want)
	}
}
