package search

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka/standing"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func emptyCorpus() *corpus { return &corpus{leads: map[uint64]*lead{}, byTrait: map[trait]*shelf{}} }

// sighting is one at a step, with the standings of brokers 1 and on.
func sighting(step int, mark string, standings ...standing.Replica) *play.Sighting {
	s := &play.Sighting{Step: step, When: scenario.Condition{Is: scenario.Marked, Mark: mark}}
	copy(s.Standings[1:], standings)
	return s
}

func TestTheCorpusKeepsTheShortestWayToEachSituation(t *testing.T) {
	c, long, short := emptyCorpus(), &descent{seed: 1}, &descent{seed: 2}
	c.offer(long, sighting(5, standing.MarkView, standing.Leads, standing.Stale, 0), false, false)
	c.offer(short, sighting(3, standing.MarkView, 0, standing.Leads, standing.Stale), false, false)
	c.offer(long, sighting(4, standing.MarkView, standing.Stale, standing.Leads, standing.Behind), false, false)
	require.Len(t, c.leads, 1, "which broker has a standing does not matter, nor a follower's usual lag")
	l, _ := c.pick(new(rng.New(1)))
	assert.Same(t, short, l.way)

	c.offer(long, sighting(5, standing.MarkView, standing.Leads, standing.Ahead, 0), false, false)
	assert.Len(t, c.leads, 2)
}

func TestABrokenInvariantIsFollowedUpFirstAndNotForEver(t *testing.T) {
	c, r := emptyCorpus(), rng.New(1)
	broken := sighting(2, cluster.MarkExposed, standing.Leads, 0, standing.LacksCommit)
	broken.Subject = 3
	c.offer(&descent{}, broken, false, false)
	c.offer(&descent{}, sighting(2, standing.MarkView, 0, standing.Stale), false, false)
	picks := map[history.BrokerID]int{}
	for range 300 {
		_, odd := c.pick(&r)
		picks[odd]++
	}
	assert.Greater(t, picks[3], 200)
	assert.Positive(t, picks[2])
}

func TestARunThatFollowsALeadReachesItsSituationAgain(t *testing.T) {
	backend, s := model.Kafka(), template(scenario.Power)
	r, e := NewRunner(backend, Judging{}), newExplorer(1, &s, backend.Traits(), &Options{})
	facts := func(s *scenario.Scenario) *play.Facts {
		trial, err := r.Run(t.Context(), s, play.Options{Sightings: true})
		require.NoError(t, err)
		return trial.Facts
	}
	for range 100 {
		next, err := e.next()
		require.NoError(t, err)
		e.learn(facts(next))
	}
	reached := 0
	for range 100 {
		l, _ := e.corpus.pick(&e.Rand)
		s.Seed, s.Workload = l.way.seed, l.way.workload
		s.Steps = append(l.way.steps(l.Step), scenario.Step{Do: scenario.Wait, When: l.When, Optional: true})
		if slices.Contains(facts(&s).Sightings, l.Sighting) {
			reached++
		}
	}
	assert.Greater(t, reached, 90)
}

func TestOnlyACellThatPromisesNothingStopsAtALoss(t *testing.T) {
	runs := func(stop bool) (promised, losing results.Cell) {
		o := Options{Runs: 512, Kept: fstest.MapFS{}, StopAtLoss: stop}
		report, err := Search(t.Context(), model.Kafka(), []scenario.Scenario{template(scenario.Process), template(scenario.Outage)}, o)
		require.NoError(t, err)
		return report.Cells[0], report.Cells[1]
	}
	promised, losing := runs(true)
	assert.Equal(t, 512, promised.Runs)
	assert.Less(t, losing.Runs, 512)
	assert.Positive(t, losing.RunsLosingCommitted)
	_, losing = runs(false)
	assert.Equal(t, 512, losing.Runs)
}
