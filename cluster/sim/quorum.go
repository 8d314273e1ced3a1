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
type quorum[M any] struct {
	world *world[M]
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

func newQuorum[M any](w *world[M]) *quorum[M] {
	s := w.setup.Scenario
	q := &quorum[M]{world: w, rand: rng.New(s.Seed, streamQuorum), inherited: history.Never}
	q.Voters = s.Settings.Voters()
	q.host = rng.Pick(&q.rand, slices.Collect(topology.Each(q.Voters))...)
	q.following, w.net.controllerHost = q.Voters, q.host
	return q
}

func (q *quorum[M]) voter(host scenario.Nodes) *voter {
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

func (q *quorum[M]) apply(a *cluster.Action) {
	switch v := q.voter(a.Target); {
	case a.Do == scenario.Pause:
		v.paused = true
	case a.Do.EndsProcess():
		v.paused, v.down, v.bootAt = false, true, 0
	}
}

func (q *quorum[M]) cure(a *cluster.Action) {
	v := q.voter(a.Target)
	if a.Do == scenario.Pause {
		v.paused = false
	} else if a.Do.EndsProcess() {
		v.bootAt = q.after(q.world.setup.StartDelay + startTime(&q.rand))
	}
}

func (q *quorum[M]) after(d time.Duration) time.Duration {
	return q.world.schedule(q.world.now+d, ControllerID, bootTimer)
}

// tell takes in a fault (+1) or its cure (-1), once the rest of the world has.
func (q *quorum[M]) tell(a cluster.Action, sign int16) {
	if sign < 0 {
		q.Faults = slices.DeleteFunc(q.Faults, func(f cluster.Action) bool { return f.ID == a.ID })
	} else if a.Do == scenario.Cut || a.Do == scenario.Stall || a.Do == scenario.Slow || a.Do == scenario.SlowDisk {
		q.Faults = append(q.Faults, a)
	}
	q.review()
	if sign > 0 && a.Do == scenario.Wipe {
		q.voter(a.Target).knowsUntil = knowsNothing
	}
}

// review follows every change that can make or break a majority.
func (q *quorum[M]) review() {
	w := q.world
	controller := &w.nodes[ControllerID]
	for host := range topology.Each(q.following) {
		q.voter(host).knowsUntil, q.decidedUntil = w.now, w.now
	}
	q.following = 0
	if down := q.pollVoters(); down&q.host != 0 {
		w.exit(controller)
	}
	due := q.electAt != 0 && q.electAt <= w.now
	if due {
		q.electAt = 0
		w.exit(controller)
		q.elect()
	}
	followers := q.Followers(q.host)
	controller.paused = controller.node != nil && !q.IsMajority(followers)
	switch {
	case controller.node != nil && !controller.paused:
		q.following, q.electAt = followers, 0
		q.slowController()
		controller.scheduleWake()
	case q.electAt == 0 && !due:
		// A leader that stops cleanly is followed at once, and a silent one after a few timeouts.
		q.electAt = q.after(q.rand.LogBetween(250*time.Millisecond, 8*time.Second))
	}
}

// pollVoters notes which members are silent, and returns those whose process is gone.
func (q *quorum[M]) pollVoters() (down scenario.Nodes) {
	w := q.world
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
func (q *quorum[M]) elect() {
	w := q.world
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
	q.lost = candidates == nil
	if q.lost {
		return
	}
	q.moveController(rng.Pick(&q.rand, candidates...))
	q.term++
	q.inherited = q.voter(q.host).knowsUntil
	if q.inherited >= q.decidedUntil {
		q.inherited = history.Never
	} else {
		w.mark(standing.MarkQuorumForgot, 0, q.host.First())
	}
	w.nodes[ControllerID].paused = false
	w.boot(&w.nodes[ControllerID])
}

// moveController gives the controller node the links of another member.
func (q *quorum[M]) moveController(host scenario.Nodes) {
	w := q.world
	for i := range q.Faults {
		w.net.burden(&q.Faults[i], -1)
	}
	q.host, w.net.controllerHost = host, host
	for i := range q.Faults {
		w.net.burden(&q.Faults[i], +1)
	}
	for server := NodeID(1); int(server) <= w.servers; server++ {
		for channel := range channels {
			w.net.reopen(server, ControllerID, channel)
			w.net.reopen(ControllerID, server, channel)
		}
	}
	w.net.retime()
}

// slowController gives the controller node the disk of the active member.
func (q *quorum[M]) slowController() {
	controller := &q.world.nodes[ControllerID]
	was := controller.slowBy
	controller.slowBy = 0
	for _, f := range q.Faults {
		if f.Do == scenario.SlowDisk && f.Target == q.host {
			controller.slowBy += f.Delay
		}
	}
	if controller.slowBy < was {
		controller.speedUpDisk()
	}
}
