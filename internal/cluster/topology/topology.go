// Package topology says which links a network fault covers, and which controllers
// it leaves a majority. Both back ends and the judge go by it.
//
// One end of a link is a broker, the clients, or a controller. A member of a quorum
// is scenario.Controller together with the node that it runs on.
package topology

import (
	"iter"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/scenario"
)

// Near reports whether an end is on the target's side of a network fault. A
// controller is on the side of the node that it runs on, if the fault names that.
func Near(a *cluster.Action, end scenario.Nodes) bool { return onSide(end, a.Target, a.Peer) }

// Far is Near for the peer's side.
func Far(a *cluster.Action, end scenario.Nodes) bool { return onSide(end, a.Peer, a.Target) }

func onSide(end, side, other scenario.Nodes) bool {
	return end&side != 0 && end&other&^scenario.Controller == 0
}

// Covers reports whether a network fault touches a message from one end to another.
func Covers(a *cluster.Action, from, to scenario.Nodes, traffic scenario.Traffic) bool {
	if a.Traffic != scenario.AllTraffic && a.Traffic != traffic {
		return false
	}
	return a.Direction != scenario.Inbound && Near(a, from) && Far(a, to) ||
		a.Direction != scenario.Outbound && Near(a, to) && Far(a, from)
}

// Each yields the members of a set, one at a time.
func Each(nodes scenario.Nodes) iter.Seq[scenario.Nodes] {
	return func(yield func(scenario.Nodes) bool) {
		for rest := nodes; rest != 0; rest &= rest - 1 {
			if !yield(rest & -rest) {
				return
			}
		}
	}
}

// fetchTimeout is controller.quorum.fetch.timeout.ms, after which a member gives up on its leader.
const fetchTimeout = 2 * time.Second

// Quorum is the controllers at one moment, each named by the node that it runs on.
type Quorum struct {
	Voters scenario.Nodes
	// Silent are those that are down or paused.
	Silent scenario.Nodes
	// Faults are those in force. Only the network's count.
	Faults []cluster.Action
}

// Followers returns the members that can follow a leader, itself included.
func (q *Quorum) Followers(leader scenario.Nodes) scenario.Nodes {
	if q.Silent&leader != 0 {
		return 0
	}
	followers := leader
	for voter := range Each(q.Voters &^ q.Silent &^ leader) {
		if q.linked(leader|scenario.Controller, voter|scenario.Controller) {
			followers |= voter
		}
	}
	return followers
}

func (q *Quorum) linked(a, b scenario.Nodes) bool {
	var roundTrip time.Duration
	for i := range q.Faults {
		f := &q.Faults[i]
		for _, covered := range [...]bool{Covers(f, a, b, scenario.Metadata), Covers(f, b, a, scenario.Metadata)} {
			switch {
			case covered && f.Do == scenario.Slow:
				roundTrip += f.Delay
			case covered && (f.Do == scenario.Cut || f.Do == scenario.Stall):
				return false
			}
		}
	}
	return roundTrip < fetchTimeout
}

// IsMajority reports whether some members are more than half of all.
func (q *Quorum) IsMajority(voters scenario.Nodes) bool { return 2*voters.Len() > q.Voters.Len() }

// HasMajority reports whether any member could lead.
func (q *Quorum) HasMajority() bool {
	for voter := range Each(q.Voters) {
		if q.IsMajority(q.Followers(voter)) {
			return true
		}
	}
	return false
}
