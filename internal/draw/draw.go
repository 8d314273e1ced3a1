// Package draw makes up single faults, targets and timings, for tactics and searches to build schedules from.
package draw

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Drawer draws the pieces of a schedule. It sees the shape of the cluster and
// the fault class, and none of the settings that decide a verdict.
type Drawer struct {
	rng.Rand
	Traits cluster.Traits
	Class  scenario.FaultClass
	Lossy  int // how many more lossy faults the class holds
	RF     int
	Layout
	Steps []scenario.Step
	// benched has a bit for each kind of blow that this run does without.
	benched uint64
}

// Maker makes some kind of fault for a target.
type Maker func(scenario.Target) scenario.Step

// The usual targets.
var (
	Leader     = scenario.Target{Role: scenario.RoleLeader}
	LastLeader = scenario.Target{Role: scenario.RoleLastLeader}
	brokers    = scenario.Target{Role: scenario.RoleBrokers}
	Clients    = scenario.Target{Nodes: scenario.Clients}
	Controller = scenario.Target{Nodes: scenario.Controller}
)

// Fixed is a span of just that length.
func Fixed(d time.Duration) scenario.Span { return scenario.Span{Fixed: d} }

// Sessions is a percentage of the broker session timeout.
func Sessions(percent int) scenario.Span {
	return scenario.Span{Percent: percent, Of: scenario.Session}
}

// Lags is a percentage of the replica lag limit.
func Lags(percent int) scenario.Span { return scenario.Span{Percent: percent, Of: scenario.Lag} }

// Is is the condition for a state.
func Is(s scenario.State) scenario.Condition {
	return scenario.Condition{Is: s}
}

// Add appends a step, and returns it for changes until the next Add.
func (d *Drawer) Add(s scenario.Step) *scenario.Step {
	if s.Do.IsLossy() {
		d.Lossy--
	}
	d.Steps = append(d.Steps, s)
	return &d.Steps[len(d.Steps)-1]
}

// Role is any one broker in a role.
func (d *Drawer) Role(r scenario.Role) scenario.Target {
	return scenario.Target{Role: r, Pick: d.N(d.RF)}
}

// AnyBroker favours the leader and its followers.
func (d *Drawer) AnyBroker() scenario.Target {
	if d.Operations && d.OneIn(8) {
		return d.Role(scenario.RoleSpare)
	}
	switch d.N(8) {
	case 0, 1, 2:
		return Leader
	case 3, 4:
		return d.Role(scenario.RoleFollower)
	case 5:
		return d.Role(rng.Weighted[scenario.Role]{{2, scenario.RoleOutOfSync}, {1, scenario.RoleEligible}}.Pick(&d.Rand))
	case 6:
		return LastLeader
	default:
		return d.Role(scenario.RoleReplica)
	}
}

// Moment is a short span, of the order of a few round trips to a second.
func (d *Drawer) Moment() scenario.Span {
	return d.spanBetween(time.Millisecond, 2*time.Second)
}

// spanBetween is in whole milliseconds, to read well in a scenario file.
func (d *Drawer) spanBetween(least, most time.Duration) scenario.Span {
	return Fixed(d.LogBetween(least, most).Round(time.Millisecond))
}

// dwell is long enough for a few writes, and too short for a timeout.
func (d *Drawer) dwell() scenario.Span { return Sessions(5 + 5*d.N(8)) }

// Span is a length for a fault: a moment, or just either side of a timeout.
func (d *Drawer) Span() scenario.Span {
	switch d.N(8) {
	case 0, 1:
		return d.Moment()
	case 2:
		return Sessions(10 + 10*d.N(8))
	case 3, 4, 5:
		return Sessions(80 + 10*d.N(10))
	case 6:
		return Sessions(200 + 10*d.N(15))
	default:
		return Lags(90 + 10*d.N(9))
	}
}

// Crash is the class's own fault, or a benign one if the class has none left.
func (d *Drawer) Crash(t scenario.Target) scenario.Step {
	s := scenario.Step{Do: scenario.Kill, Target: t}
	switch {
	case d.Class == scenario.Process || d.Class == scenario.Outage && d.OneIn(4):
		if d.Operations && d.OneIn(8) {
			s.Do = scenario.FillDisk
		}
	case d.Lossy <= 0:
		return d.Silence(t)
	case d.Class == scenario.Disk:
		if s.Do = scenario.Wipe; d.LogDirs > 1 {
			d.diskFault(&s)
		}
	default:
		s.Do = scenario.PowerLoss
		if d.Class == scenario.Zone && len(d.Zones) > 0 && !d.OneIn(8) {
			s.Target = rng.Pick(&d.Rand, d.Zones...)
		}
		if d.OneIn(3) {
			s.KeepPercent = 10 * d.N(10)
		}
		s.Torn = d.Traits.Hazards.TornWrites && !d.OneIn(3)
	}
	return s
}

// Silence is a fault that gets a broker fenced, and spends nothing of the class's budget.
func (d *Drawer) Silence(t scenario.Target) scenario.Step {
	switch n := d.N(8); {
	case n < 2 && d.Class.Allows(scenario.Kill):
		return scenario.Step{Do: scenario.Kill, Target: t}
	case n < 2 || n == 4: // Without kills, only this ends a process.
		return scenario.Step{Do: scenario.Stop, Target: t}
	case n < 4:
		return scenario.Step{Do: scenario.Pause, Target: t}
	case n == 5 && d.Traits.Controller:
		return scenario.Step{Do: scenario.Cut, Target: t, Peer: Controller}
	default:
		return scenario.Step{Do: rng.Weighted[scenario.Action]{{2, scenario.Cut}, {1, scenario.Stall}}.Pick(&d.Rand), Target: t}
	}
}

// Starve keeps records from a broker while its heartbeats go on. A slow follower
// flaps: it lags out of the ISR, reaches the watermark, and rejoins.
func (d *Drawer) Starve(t scenario.Target) scenario.Step {
	s := d.fromBrokers(scenario.Cut, t)
	switch d.N(6) {
	case 0:
		s.Do, s.Delay = scenario.Slow, rng.Pick(&d.Rand, d.Moment(), Lags(10+5*d.N(8)))
	case 1:
		s.Do = scenario.Stall
	case 2:
		s.Direction = scenario.Inbound
	}
	return s
}

// Mislead holds up one kind of a broker's traffic with the controller, and no other.
func (d *Drawer) Mislead(t scenario.Target) scenario.Step {
	if !d.Traits.Controller {
		return d.partitionFrom(t)
	}
	s := scenario.Step{Do: rng.Weighted[scenario.Action]{{2, scenario.Stall}, {1, scenario.Cut}}.Pick(&d.Rand), Target: t, Peer: Controller}
	s.Traffic = rng.Weighted[scenario.Traffic]{{2, scenario.Metadata}, {2, scenario.Proposals}, {1, scenario.Heartbeats}, {1, scenario.AllTraffic}}.Pick(&d.Rand)
	switch d.N(6) {
	case 0:
		s.Do, s.Delay = scenario.Slow, d.Span()
	case 1: // It is heard, and hears nothing.
		s.Traffic, s.Direction = scenario.AllTraffic, scenario.Inbound
	}
	return s
}

// partitionFrom is any network fault between any two sides.
func (d *Drawer) partitionFrom(t scenario.Target) scenario.Step {
	s := scenario.Step{Do: rng.Weighted[scenario.Action]{{2, scenario.Cut}, {1, scenario.Stall}, {1, scenario.Slow}, {1, scenario.Reset}}.Pick(&d.Rand), Target: t}
	switch d.N(8) {
	case 0:
		s.Peer = Clients
	case 1:
		s.Peer.Role = scenario.RoleEveryone
	case 2:
		s.Peer = d.AnyBroker()
	case 3:
		s.Target = scenario.Target{Role: rng.Pick(&d.Rand, scenario.RoleFollowers, scenario.RoleISR)}
	case 4, 5:
		s.Target = d.someReplicas(1 + d.N(1<<d.RF-1))
	}
	if s.Do == scenario.Slow {
		s.Delay = rng.Pick(&d.Rand, d.Moment(), Sessions(10+10*d.N(12)))
	}
	if s.Do != scenario.Reset && d.OneIn(3) {
		s.Direction = rng.Pick(&d.Rand, scenario.Inbound, scenario.Outbound)
	}
	return s
}

// Move changes the leader, by command if there is one.
func (d *Drawer) Move(to scenario.Target) scenario.Step {
	if !d.Traits.MovesLeaders {
		return d.Silence(Leader)
	}
	return scenario.Step{Do: scenario.MoveLeader, Target: to}
}

// Fault is any fault of the class.
func (d *Drawer) Fault(t scenario.Target) scenario.Step {
	if d.Spread() && d.OneIn(5) {
		return d.Wide()
	}
	if d.Operations && d.OneIn(4) {
		return d.Operation(t)
	}
	if d.hazardous(4) {
		return d.Hazard(t)
	}
	switch n := d.N(24); {
	case n < 5:
		return d.Crash(t)
	case n < 9:
		return d.Silence(t)
	case n < 12:
		return d.Starve(t)
	case n < 15:
		return d.Mislead(t)
	case n == 15 && d.Traits.Simulated:
		return scenario.Step{Do: scenario.SlowDisk, Target: t, Delay: d.Moment()}
	case n == 16 && d.Traits.Controller:
		return scenario.Step{Do: rng.Pick(&d.Rand, scenario.Pause, scenario.Stop), Target: Controller}
	case n < 21:
		return d.partitionFrom(t)
	case t == Leader:
		return d.Move(d.Role(scenario.RoleFollower))
	default:
		return d.Move(t)
	}
}

// Change is something to wait for that a fault brings about.
func (d *Drawer) Change() scenario.State {
	if !d.Traits.Controller {
		return rng.Weighted[scenario.State]{{2, scenario.Acked}, {1, scenario.NewLeader}}.Pick(&d.Rand)
	}
	return rng.Weighted[scenario.State]{{2, scenario.Acked}, {2, scenario.NewLeader}, {1, scenario.ISRShrunk}, {1, scenario.ISRGrown}}.Pick(&d.Rand)
}

// Await makes a step wait for a change, about as long as that can take.
func (d *Drawer) Await(s *scenario.Step, change scenario.State) {
	s.When, s.Within = Is(change), Sessions(150)
	if change == scenario.ISRSettled || d.OneIn(6) {
		s.Within = Lags(170)
	}
}

// AwaitMark makes a step wait for a rare branch, if the system names any.
func (d *Drawer) AwaitMark(s *scenario.Step) {
	if len(d.Traits.Marks) == 0 {
		d.Await(s, d.Change())
		return
	}
	d.Await(s, scenario.Marked)
	s.When.Mark = rng.Pick(&d.Rand, d.Traits.Marks...)
}

// Trigger times a step in any way: blindly, on a change, or on a mark.
func (d *Drawer) Trigger(s *scenario.Step) {
	switch d.N(8) {
	case 0:
	case 1, 2:
		s.After = d.Moment()
	case 3:
		s.After = d.Span()
	case 4:
		d.AwaitMark(s)
	default:
		d.Await(s, d.Change())
		if d.OneIn(3) {
			s.After = d.Moment()
		}
	}
}

// PlanCure gives a fault its cure, or leaves it for later.
func (d *Drawer) PlanCure(s *scenario.Step) {
	switch n := d.N(8); {
	case !s.Do.Lasts() || n == 0:
	case n < 3:
		s.Until = Is(d.Change())
		if d.OneIn(2) {
			s.For = d.Moment()
		}
	case s.Do.EndsProcess() && n < 6:
		s.For = d.Moment()
	default:
		s.For = d.Span()
	}
}

// Restart brings a crashed broker back at once, if quick.
func (d *Drawer) Restart(s *scenario.Step, quick bool) {
	if quick && s.Do.EndsProcess() {
		s.For = d.Moment()
	}
}

// CureAfter ends a fault after a span, unless it is one that is over at once.
func (d *Drawer) CureAfter(s *scenario.Step, span scenario.Span) {
	if s.Do.Lasts() {
		s.For = span
	}
}
