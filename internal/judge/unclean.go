package judge

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/cluster/topology"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/scenario"
)

// wentBeyondClass reports whether benign faults added an unclean stop to all that
// the class holds. A broker that exits before it has registered leaves no proof of
// a clean stop, so keeping it from registering is as good as killing it.
func (c *court) wentBeyondClass() bool {
	if !c.class.Budgeted() {
		return false
	}
	lossy, forced := 0, 0
	for i := range c.Faults {
		if destroysRecords(&c.Faults[i]) {
			lossy++
		}
	}
	var since [scenario.MaxBrokers + 1]time.Duration
	for _, r := range c.Unclean {
		if c.forcedUnclean(r, since[r.Broker]) {
			forced++
		}
		since[r.Broker] = r.At + 1
	}
	if c.class == scenario.Zone || slices.ContainsFunc(c.Scenario.Steps, func(s scenario.Step) bool { return s.ReplaceDisks }) {
		lossy = min(lossy, c.lossy) // One step has hit several brokers, and the class counts it once.
	}
	return lossy > 0 && lossy+forced > c.lossy
}

// destroysRecords leaves out a fault on a controller, which holds none.
func destroysRecords(f *play.Fault) bool { return f.Do.IsLossy() && f.Target.First() != 0 }

// forcedUnclean reports whether the nemesis caused an unclean registration without
// crashing the broker. Faults before since have been answered for by an earlier one.
func (c *court) forcedUnclean(r play.Registration, since time.Duration) bool {
	broker, timeout := scenario.Brokers(r.Broker), c.Scenario.Settings.RegistrationTimeout
	var restart *play.Fault
	interrupted := false
	for i := range c.Faults {
		f := &c.Faults[i]
		if f.Target != broker || !f.Do.EndsProcess() && !f.Do.IsLossy() || f.From > r.At {
			continue
		}
		if f.From >= since && f.Do != scenario.Stop {
			return false
		}
		starting := restart != nil && f.From-restart.Until < timeout+c.Traits.Patience
		interrupted = interrupted || f.From >= since && f.Early && starting
		if restart != nil && f.From >= since && c.keptFromController(broker, restart.From, f.From) >= timeout/2 {
			interrupted = true
		}
		restart = f
	}
	if restart == nil {
		return false
	}
	// The rest of the timeout can go on waiting out the old session, and on a controller's restart.
	return interrupted || c.keptFromController(broker, restart.From, r.At) >= timeout/2
}

func (c *court) keptFromController(broker scenario.Nodes, from, until time.Duration) time.Duration {
	var kept play.Stretch
	for i := range c.Faults {
		if f := &c.Faults[i]; c.keepsFromController(f, broker) {
			kept.Add(max(f.From, from), min(f.Until, until))
		}
	}
	return kept.Total
}

// controllers is every name by which a fault can reach the controller.
func (c *court) controllers() scenario.Nodes {
	return scenario.Controller | c.Scenario.Settings.Voters()
}

func (c *court) keepsFromController(f *play.Fault, broker scenario.Nodes) bool {
	switch {
	case c.leavesNoMajority(f):
		return true
	case f.Do.OnNetwork():
		return f.Do != scenario.Strand && f.Separates(broker, c.controllers(), scenario.Heartbeats)
	case f.Do.EndsProcess():
		return f.Target == scenario.Controller
	default:
		return f.Target&(broker|scenario.Controller) != 0
	}
}

// leavesNoMajority reports whether a fault was the one that took the quorum's majority away, or could have been.
func (c *court) leavesNoMajority(f *play.Fault) bool {
	voters := c.Scenario.Settings.Voters()
	if voters == 0 {
		return false
	}
	all, others := topology.Quorum{Voters: voters}, topology.Quorum{Voters: voters}
	add := func(q *topology.Quorum, a cluster.Action) {
		if q.Faults = append(q.Faults, a); a.Do == scenario.Pause || a.Do.EndsProcess() {
			q.Silent |= a.Target
		}
	}
	for i := 0; &c.Faults[i] != f; i++ {
		if earlier := &c.Faults[i]; earlier.Until > f.From {
			add(&all, earlier.Action)
			add(&others, earlier.Action)
		}
	}
	add(&all, f.Action)
	silences := all.Silent&voters != others.Silent&voters
	return !all.HasMajority() && (silences || others.HasMajority())
}
