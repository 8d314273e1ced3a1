package sim

import (
	"math/bits"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cluster/topology"
	"github.com/ackcheck/ackcheck/internal/kafka/standing"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// quorum stands for Raft among several controllers, without its messages. The one
// controller node runs on the active member, and has that member's links. It is frozen
// the moment that it lacks a majority, and a successor starts afresh from its disk.
type quorum struct {
	topology.Quorum
	rand rng.Rand
	// voters is indexed by the bit of the node that each runs on.
	voters [32]voter
	// host is where the controller node runs, or last ran.
	host scenario.Nodes
	// following is the majority that has all its decisions, or none.
	following scenario.Nodes
	// decidedUntil is when there last was one.
	decidedUntil time.Duration
	electAt      time.Duration // 0 unless an election is due
	term         int32
	inherited    time.Duration
	// lost says that the driver has been told that there is no majority.
	lost bool
}

// voter is a member of the quorum. One that runs on a server lives and dies with that.
type voter struct {
	paused, down bool
	bootAt       time.Duration // 0 unless it is starting
	// knowsUntil is the time up to which it has every decision, or knowsNothing.
	knowsUntil time.Duration
}

const knowsNothing time.Duration = -1

func newQuorum(s *scenario.Scenario) *quorum {
	q := &quorum{rand: rng.New(s.Seed, streamQuorum), inherited: history.Never}
	q.Voters = s.Settings.Voters()
	q.host = rng.Pick(&q.rand, slices.Collect(topology.Each(q.Voters))...)
	q.following = q.Voters
	return q
}

func (q *quorum) voter(host scenario.Nodes) *voter {
	return &q.voters[bits.TrailingZeros32(uint32(host))]
}

// Succession tells a controller that is starting how many have led the quorum before
// it, and up to what time it has their decisions. That is history.Never unless a wipe
// has let a member that was behind be elected. It must then drop the later ones from its disk.
func (e *Env[M]) Succession() (term int32, knowsUntil time.Duration) {
	if q := e.world.quorum; q != nil {
		return q.term, q.inherited
	}
	return 0, history.Never
}

func (w *world[M]) ActiveController() scenario.Nodes {
	switch q := w.quorum; {
	case q == nil:
		return scenario.Controller
	case q.following == 0:
		return 0
	default:
		return q.host
	}
}

// isVoter reports whether a fault is on a controller that has a process of its own.
func (w *world[M]) isVoter(a *cluster.Action) bool {
	return w.quorum != nil && a.Target&w.quorum.Voters != 0 && a.Target.First() == 0 && !a.Do.OnNetwork() && !a.Do.IsHazard()
}

func (w *world[M]) applyToVoter(a *cluster.Action) {
	switch v := w.quorum.voter(a.Target); {
	case a.Do == scenario.Pause:
		v.paused = true
	case a.Do.EndsProcess():
		v.paused, v.down, v.bootAt = false, true, 0
	}
}

func (w *world[M]) cureVoter(a *cluster.Action) {
	q := w.quorum
	v := q.voter(a.Target)
	if a.Do == scenario.Pause {
		v.paused = false
	} else if a.Do.EndsProcess() {
		v.bootAt = w.quorumTimer(w.setup.StartDelay + startTime(&q.rand))
	}
}

func (w *world[M]) quorumTimer(d time.Duration) time.Duration {
	at := ceil(w.now + d)
	w.queue.push(timerKey(at, ControllerID, bootTimer))
	return at
}

// tellQuorum takes in a fault (+1) or its cure (-1), once the rest of the world has.
func (w *world[M]) tellQuorum(a cluster.Action, sign int16) {
	q := w.quorum
	if sign < 0 {
		q.Faults = slices.DeleteFunc(q.Faults, func(f cluster.Action) bool { return f.ID == a.ID })
	} else if a.Do == scenario.Cut || a.Do == scenario.Stall || a.Do == scenario.Slow || a.Do == scenario.SlowDisk {
		q.Faults = append(q.Faults, a)
	}
	w.reviewQuorum()
	if sign > 0 && a.Do == scenario.Wipe {
		q.voter(a.Target).knowsUntil = knowsNothing
	}
}

// reviewQuorum follows every change that can make or break a majority.
func (w *world[M]) reviewQuorum() {
	q, controller := w.quorum, &w.nodes[ControllerID]
	for host := range topology.Each(q.following) {
		q.voter(host).knowsUntil, q.decidedUntil = w.now, w.now
	}
	q.following = 0
	if down := w.pollVoters(); down&q.host != 0 {
		w.exit(controller)
	}
	due := q.electAt != 0 && q.electAt <= w.now
	if due {
		q.electAt = 0
		w.exit(controller)
		w.elect()
	}
	followers := q.Followers(q.host)
	controller.paused = controller.node != nil && !q.IsMajority(followers)
	switch {
	case controller.node != nil && !controller.paused:
		q.following, q.electAt = followers, 0
		w.slowController()
		w.scheduleWake(controller)
	case q.electAt == 0 && !due:
		// A leader that stops cleanly is followed at once, and a silent one after a few timeouts.
		q.electAt = w.quorumTimer(q.rand.LogBetween(250*time.Millisecond, 8*time.Second))
	}
}

// pollVoters notes which members are silent, and returns those whose process is gone.
func (w *world[M]) pollVoters() (down scenario.Nodes) {
	q := w.quorum
	q.Silent = 0
	for host := range topology.Each(q.Voters) {
		v := q.voter(host)
		if b := host.First(); b != 0 {
			v.down, v.paused = w.nodes[b].node == nil, w.nodes[b].paused
		} else if v.bootAt != 0 && v.bootAt <= w.now && !v.paused {
			v.down, v.bootAt = false, 0
		}
		if v.down {
			down |= host
		}
		if v.down || v.paused {
			q.Silent |= host
		}
	}
	return down
}

// elect starts the controller on any member that a majority would vote for, as it knows no less than they do.
func (w *world[M]) elect() {
	q := w.quorum
	var candidates []scenario.Nodes
	for host := range topology.Each(q.Voters) {
		votes := q.Followers(host)
		for other := range topology.Each(votes) {
			if q.voter(other).knowsUntil > q.voter(host).knowsUntil {
				votes &^= other
			}
		}
		if q.IsMajority(votes) {
			candidates = append(candidates, host)
		}
	}
	if candidates != nil || !q.lost {
		w.emit(cluster.ControllerChanged)
	}
	if q.lost = candidates == nil; q.lost {
		return
	}
	w.moveController(rng.Pick(&q.rand, candidates...))
	q.term++
	if q.inherited = q.voter(q.host).knowsUntil; q.inherited >= q.decidedUntil {
		q.inherited = history.Never
	} else {
		w.mark(standing.MarkQuorumForgot, 0, q.host.First())
	}
	w.nodes[ControllerID].paused = false
	w.boot(&w.nodes[ControllerID])
}

// moveController gives the controller node the links of another member.
func (w *world[M]) moveController(host scenario.Nodes) {
	q := w.quorum
	for i := range q.Faults {
		w.burden(&q.Faults[i], -1)
	}
	q.host = host
	for i := range q.Faults {
		w.burden(&q.Faults[i], +1)
	}
	for server := NodeID(1); int(server) <= w.servers; server++ {
		for channel := range channels {
			w.reopen(server, ControllerID, channel)
			w.reopen(ControllerID, server, channel)
		}
	}
	w.retime()
}

// slowController gives the controller node the disk of the active member.
func (w *world[M]) slowController() {
	controller := &w.nodes[ControllerID]
	was := controller.slowBy
	controller.slowBy = 0
	for _, f := range w.quorum.Faults {
		if f.Do == scenario.SlowDisk && f.Target == w.quorum.host {
			controller.slowBy += f.Delay
		}
	}
	if controller.slowBy < was {
		w.speedUpDisk(controller)
	}
}
