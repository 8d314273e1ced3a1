package nemesis

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// drawer draws the pieces of a schedule. It sees the shape of the cluster and
// the fault class, and none of the settings that decide a verdict.
type drawer struct {
	rng.Rand
	traits    cluster.Traits
	class     scenario.FaultClass
	lossy     int // how many more lossy faults the class holds
	partition history.Partition
	rf        int
	steps     []scenario.Step
}

var (
	leader     = scenario.Target{Role: scenario.RoleLeader}
	lastLeader = scenario.Target{Role: scenario.RoleLastLeader}
	subject    = scenario.Target{Role: scenario.RoleSubject}
	controller = scenario.Target{Nodes: scenario.Controller}
)

func fixed(d time.Duration) scenario.Span { return scenario.Span{Fixed: d} }
func sessions(percent int) scenario.Span {
	return scenario.Span{Percent: percent, Of: scenario.Session}
}
func lags(percent int) scenario.Span { return scenario.Span{Percent: percent, Of: scenario.Lag} }
func is(s scenario.State) scenario.Condition {
	return scenario.Condition{Is: s}
}

func (d *drawer) add(s scenario.Step) *scenario.Step {
	s.Optional, s.Partition = true, d.partition
	if s.Do.IsLossy() {
		d.lossy--
	}
	d.steps = append(d.steps, s)
	return &d.steps[len(d.steps)-1]
}

func (d *drawer) role(r scenario.Role) scenario.Target {
	return scenario.Target{Role: r, Pick: d.N(d.rf)}
}

func (d *drawer) anyBroker() scenario.Target {
	switch d.N(8) {
	case 0, 1, 2:
		return leader
	case 3, 4:
		return d.role(scenario.RoleFollower)
	case 5:
		return d.role(rng.Pick(&d.Rand, scenario.RoleOutOfSync, scenario.RoleOutOfSync, scenario.RoleEligible))
	case 6:
		return lastLeader
	default:
		return d.role(scenario.RoleReplica)
	}
}

// moment is a short span, of the order of a few round trips to a second.
func (d *drawer) moment() scenario.Span {
	return fixed(d.LogBetween(time.Millisecond, 2*time.Second).Round(time.Millisecond))
}

// span is a length for a fault: a moment, or just either side of a timeout.
func (d *drawer) span() scenario.Span {
	switch d.N(8) {
	case 0, 1:
		return d.moment()
	case 2:
		return sessions(10 + 10*d.N(8))
	case 3, 4, 5:
		return sessions(80 + 10*d.N(10))
	case 6:
		return sessions(200 + 10*d.N(15))
	default:
		return lags(90 + 10*d.N(9))
	}
}

// crash is the class's own fault, or a benign one if the class has none left.
func (d *drawer) crash(t scenario.Target) scenario.Step {
	s := scenario.Step{Do: scenario.Kill, Target: t}
	switch {
	case d.class == scenario.Process || d.class == scenario.Outage && d.OneIn(4):
	case d.lossy <= 0:
		return d.silence(t)
	case d.class == scenario.Disk:
		s.Do = scenario.Wipe
	default:
		s.Do = scenario.PowerLoss
		if d.OneIn(4) {
			s.KeepPercent = 10 * d.N(10)
		}
	}
	return s
}

// silence is a fault that gets a broker fenced, and spends nothing of the class's budget.
func (d *drawer) silence(t scenario.Target) scenario.Step {
	switch n := d.N(8); {
	case n < 2 && d.class.Allows(scenario.Kill):
		return scenario.Step{Do: scenario.Kill, Target: t}
	case n < 4:
		return scenario.Step{Do: scenario.Pause, Target: t}
	case n == 4:
		return scenario.Step{Do: scenario.Stop, Target: t}
	case n == 5 && d.traits.Controller:
		return scenario.Step{Do: scenario.Cut, Target: t, Peer: controller}
	default:
		return scenario.Step{Do: rng.Pick(&d.Rand, scenario.Cut, scenario.Cut, scenario.Stall), Target: t}
	}
}

// starve keeps records from a broker while its heartbeats go on. A slow follower
// flaps: it lags out of the ISR, reaches the watermark, and rejoins.
func (d *drawer) starve(t scenario.Target) scenario.Step {
	s := scenario.Step{Do: scenario.Cut, Target: t, Peer: scenario.Target{Role: scenario.RoleBrokers}}
	switch d.N(6) {
	case 0:
		s.Do, s.Delay = scenario.Slow, rng.Pick(&d.Rand, d.moment(), lags(10+5*d.N(8)))
	case 1:
		s.Do = scenario.Stall
	case 2:
		s.Direction = scenario.Inbound
	}
	return s
}

// mislead holds up one kind of a broker's traffic with the controller, and no other.
func (d *drawer) mislead(t scenario.Target) scenario.Step {
	if !d.traits.Controller {
		return d.partitionFrom(t)
	}
	s := scenario.Step{Do: rng.Pick(&d.Rand, scenario.Stall, scenario.Stall, scenario.Cut), Target: t, Peer: controller}
	s.Traffic = rng.Pick(&d.Rand, scenario.Metadata, scenario.Metadata, scenario.Proposals, scenario.Proposals, scenario.Heartbeats, scenario.AllTraffic)
	switch d.N(6) {
	case 0:
		s.Do, s.Delay = scenario.Slow, d.span()
	case 1: // It is heard, and hears nothing.
		s.Traffic, s.Direction = scenario.AllTraffic, scenario.Inbound
	}
	return s
}

// partitionFrom is any network fault between any two sides.
func (d *drawer) partitionFrom(t scenario.Target) scenario.Step {
	s := scenario.Step{Do: rng.Pick(&d.Rand, scenario.Cut, scenario.Cut, scenario.Stall, scenario.Slow, scenario.Reset), Target: t}
	switch d.N(8) {
	case 0:
		s.Peer = scenario.Target{Nodes: scenario.Clients}
	case 1:
		s.Peer.Role = scenario.RoleEveryone
	case 2:
		s.Peer = d.anyBroker()
	case 3:
		s.Target = scenario.Target{Role: rng.Pick(&d.Rand, scenario.RoleFollowers, scenario.RoleISR)}
	case 4, 5:
		s.Target = scenario.Target{Nodes: scenario.Nodes(1+d.N(1<<d.rf-1)) << 1}
	}
	if s.Do == scenario.Slow {
		s.Delay = rng.Pick(&d.Rand, d.moment(), sessions(10+10*d.N(12)))
	}
	if s.Do != scenario.Reset && d.OneIn(3) {
		s.Direction = rng.Pick(&d.Rand, scenario.Inbound, scenario.Outbound)
	}
	return s
}

func (d *drawer) move(to scenario.Target) scenario.Step {
	if !d.traits.MovesLeaders {
		return d.silence(leader)
	}
	return scenario.Step{Do: scenario.MoveLeader, Target: to}
}

// fault is any fault of the class.
func (d *drawer) fault(t scenario.Target) scenario.Step {
	switch n := d.N(24); {
	case n < 5:
		return d.crash(t)
	case n < 9:
		return d.silence(t)
	case n < 12:
		return d.starve(t)
	case n < 15:
		return d.mislead(t)
	case n == 15 && d.traits.Simulated:
		return scenario.Step{Do: scenario.SlowDisk, Target: t, Delay: d.moment()}
	case n == 16 && d.traits.Controller:
		return scenario.Step{Do: rng.Pick(&d.Rand, scenario.Pause, scenario.Stop), Target: controller}
	case n < 21:
		return d.partitionFrom(t)
	case t == leader:
		return d.move(d.role(scenario.RoleFollower))
	default:
		return d.move(t)
	}
}

func (d *drawer) change() scenario.State {
	if !d.traits.Controller {
		return rng.Pick(&d.Rand, scenario.Acked, scenario.Acked, scenario.NewLeader)
	}
	return rng.Pick(&d.Rand, scenario.Acked, scenario.Acked, scenario.NewLeader, scenario.NewLeader, scenario.ISRShrunk, scenario.ISRGrown)
}

// await makes a step wait for a change, about as long as that can take.
func (d *drawer) await(s *scenario.Step, change scenario.State) {
	s.When, s.Within = is(change), sessions(150)
	if change == scenario.ISRSettled || d.OneIn(6) {
		s.Within = lags(170)
	}
}

func (d *drawer) awaitMark(s *scenario.Step) {
	if len(d.traits.Marks) == 0 {
		d.await(s, d.change())
		return
	}
	d.await(s, scenario.Marked)
	s.When.Mark = rng.Pick(&d.Rand, d.traits.Marks...)
}

// trigger times a step in any way: blindly, on a change, or on a mark.
func (d *drawer) trigger(s *scenario.Step) {
	switch d.N(8) {
	case 0:
	case 1, 2:
		s.After = d.moment()
	case 3:
		s.After = d.span()
	case 4:
		d.awaitMark(s)
	default:
		if d.await(s, d.change()); d.OneIn(3) {
			s.After = d.moment()
		}
	}
}

// remedy gives a fault its cure, or leaves it for later.
func (d *drawer) remedy(s *scenario.Step) {
	switch n := d.N(8); {
	case !s.Do.Lasts() || n == 0:
	case n < 3:
		if s.Until = is(d.change()); d.OneIn(2) {
			s.For = d.moment()
		}
	case s.Do.EndsProcess() && n < 6:
		s.For = d.moment()
	default:
		s.For = d.span()
	}
}
