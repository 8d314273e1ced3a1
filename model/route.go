package model

import (
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
)

// route is a client's idea of who leads a partition.
type route struct {
	leader history.BrokerID
	epoch  history.LeaderEpoch
	// stale says that something went wrong with that leader, so it is time to ask again.
	stale bool
}

var unknownRoute = route{epoch: history.NoEpoch, stale: true}

// learn takes in what a broker says about the leader, unless the client knows
// better. It reports whether that was news.
func (r *route) learn(m *message) bool {
	if m.leaderEpoch < r.epoch {
		return false
	}
	news := m.leaderEpoch > r.epoch
	*r = route{leader: m.leader, epoch: m.leaderEpoch, stale: m.leader == 0}
	return news
}

// anyBroker picks a broker to ask for metadata.
func anyBroker(e *env) sim.NodeID { return sim.NodeID(1 + e.Rand(e.Servers())) }
