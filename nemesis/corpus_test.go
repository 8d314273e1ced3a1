package nemesis

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka/standing"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

func emptyCorpus() *corpus { return &corpus{leads: map[uint64]*lead{}, byTrait: map[trait]*shelf{}} }

// sighting is one at a step, with the standings of brokers 1 and on.
func sighting(step int, mark string, standings ...standing.Replica) *Sighting {
	s := &Sighting{Step: step, When: scenario.Condition{Is: scenario.Marked, Mark: mark}}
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
