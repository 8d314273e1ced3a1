package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

// stream has server 1 count to server 2, and notes what came.
type stream struct {
	got []int
	// told counts the disconnections that each server heard of.
	told [4]int
	// silentGaps counts the numbers that skipped some without a disconnection first.
	silentGaps int
}

func (s *stream) server(e *env) step {
	next, broken := 0, false
	if e.ID() == 1 {
		e.SetTimer(0, 0)
	}
	return func(ev *event) {
		switch ev.Kind {
		case sim.Fired:
			e.Send(2, next)
			next++
			e.SetTimer(0, 5*time.Millisecond)
		case sim.Disconnected:
			s.told[e.ID()]++
			broken = true
		case sim.Received:
			if ev.Message != next && !broken {
				s.silentGaps++
			}
			s.got, next, broken = append(s.got, ev.Message), ev.Message+1, false
		}
	}
}

func TestConnectionsKeepOrderAndNeverSkipInSilence(t *testing.T) {
	for _, test := range []struct {
		do                    scenario.Action
		blocks, breaks, drops bool
	}{
		{do: scenario.Slow},
		{do: scenario.Stall, blocks: true},
		{do: scenario.Pause, blocks: true},
		{do: scenario.Reset, breaks: true},
		{do: scenario.Cut, blocks: true, breaks: true, drops: true},
	} {
		t.Run(string(test.do), func(t *testing.T) {
			for seed := range uint64(10) {
				var s stream
				r := open(t, seed, s.server)
				r.run(time.Second)
				before := len(s.got)
				fault := cluster.Action{Do: test.do, Target: scenario.Brokers(2), Peer: scenario.Brokers(1), Delay: 300 * time.Millisecond}
				require.NoError(t, r.Apply(fault))
				r.run(3 * time.Second)
				during := len(s.got)
				assert.Equal(t, test.blocks, during == before)
				if test.do.Lasts() {
					require.NoError(t, r.Cure(fault))
				}
				r.run(3 * time.Second)

				require.Greater(t, len(s.got), during)
				assert.True(t, slices.IsSorted(s.got))
				assert.Zero(t, s.silentGaps)
				assert.Equal(t, test.breaks, s.told[1] > 0)
				assert.Equal(t, test.breaks, s.told[2] > 0)
				if missing := s.got[len(s.got)-1] + 1 - len(s.got); test.drops || !test.breaks {
					assert.Equal(t, test.drops, missing > 0)
				}
			}
		})
	}
}

func TestOneWayCutSparesTheOtherWay(t *testing.T) {
	var s stream
	r := open(t, 1, s.server)
	require.NoError(t, r.Apply(cluster.Action{Do: scenario.Cut, Target: scenario.Brokers(1), Peer: scenario.Brokers(2), Direction: scenario.Inbound}))
	r.run(3 * time.Second)
	assert.Greater(t, len(s.got), 300)
}

// The near miss is a sender that lives on, whose late message is as good as a late connection.
func TestAnAnswerNeverReachesTheAskersNextLife(t *testing.T) {
	for _, askerDies := range []bool{true, false} {
		lives, answers := 0, 0
		r := open(t, 1, func(e *env) step {
			if e.ID() == 1 {
				if lives++; lives == 1 {
					e.SetTimer(0, 2*time.Second)
				}
			}
			return func(ev *event) {
				switch {
				case ev.Kind == sim.Fired:
					e.Send(2, 0)
				case ev.Kind == sim.Received && e.ID() == 2:
					e.Send(1, 0)
				case ev.Kind == sim.Received:
					answers++
				}
			}
		})
		killSecond := cluster.Action{ID: 1, Do: scenario.Kill, Target: scenario.Brokers(2)}
		require.NoError(t, r.Apply(killSecond))
		require.NoError(t, r.Apply(cluster.Action{ID: 2, Do: scenario.Slow, Target: scenario.Brokers(1), Peer: scenario.Brokers(2), Direction: scenario.Outbound, Delay: time.Minute}))
		r.run(3 * time.Second)
		if askerDies {
			r.suffer(onFirst(scenario.Kill), time.Second)
		}
		require.NoError(t, r.Cure(killSecond))
		r.run(2 * time.Minute)
		assert.Equal(t, !askerDies, answers == 1, "the asker dies: %t", askerDies)
	}
}
