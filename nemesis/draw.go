package nemesis

import (
	"time"

	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// drawer draws the pieces of a schedule. It sees the shape of the cluster and
// the fault class, and none of the settings that decide a verdict.
type drawer struct {
	rng.Rand
	Brief
	steps []scenario.Step
	// benched has a bit for each kind of blow that this run does without.
	benched uint64
}

// maker makes some kind of fault for a target.
type maker func(scenario.Target) scenario.Step

// The usual targets.
var (
	theLeader     = scenario.Target{Role: scenario.RoleLeader}
	theLastLeader = scenario.Target{Role: scenario.RoleLastLeader}
	theBrokers    = scenario.Target{Role: scenario.RoleBrokers}
	theClients    = scenario.Target{Nodes: scenario.Clients}
	theController = scenario.Target{Nodes: scenario.Controller}
)

// add appends a step, and returns it for changes until the next add.
func (d *drawer) add(s scenario.Step) *scenario.Step {
	if s.Do.IsLossy() {
		d.Lossy--
	}
	d.steps = append(d.steps, s)
	return &d.steps[len(d.steps)-1]
}

// role is any one broker in a role.
func (d *drawer) role(r scenario.Role) scenario.Target {
	return scenario.Target{Role: r, Pick: d.N(d.RF)}
}

// anyBroker favours the leader and its followers.
func (d *drawer) anyBroker() scenario.Target {
	if d.Operations && d.OneIn(8) {
		return d.role(scenario.RoleSpare)
	}
	switch d.N(8) {
	case 0, 1, 2:
		return theLeader
	case 3, 4:
		return d.role(scenario.RoleFollower)
	case 5:
		return d.role(rng.Weighted[scenario.Role]{{2, scenario.RoleOutOfSync}, {1, scenario.RoleEligible}}.Pick(&d.Rand))
	case 6:
		return theLastLeader
	default:
		return d.role(scenario.RoleReplica)
	}
}

// moment is a short span, of the order of a few round trips to a second.
func (d *drawer) moment() scenario.Span {
	return d.spanBetween(time.Millisecond, 2*time.Second)
}

// spanBetween is in whole milliseconds, to read well in a scenario file.
func (d *drawer) spanBetween(least, most time.Duration) scenario.Span {
	return Fixed(d.LogBetween(least, most).Round(time.Millisecond))
}

// dwell is long enough for a few writes, and too short for a timeout.
func (d *drawer) dwell() scenario.Span { return Sessions(5 + 5*d.N(8)) }

// span is a length for a fault: a moment, or just either side of a timeout.
func (d *drawer) span() scenario.Span {
	switch d.N(8) {
	case 0, 1:
		return d.moment()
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

// crash is the class's own fault, or a benign one if the class has none left.
func (d *drawer) crash(t scenario.Target) scenario.Step {
	s := scenario.Step{Do: scenario.Kill, Target: t}
	switch {
	case d.Class == scenario.Process || d.Class == scenario.Outage && d.OneIn(4):
		if d.Operations && d.OneIn(8) {
			s.Do = scenario.FillDisk
		}
	case d.Lossy <= 0:
		return d.silence(t)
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

// silence is a fault that gets a broker fenced, and spends nothing of the class's budget.
func (d *drawer) silence(t scenario.Target) scenario.Step {
	switch n := d.N(8); {
	case n < 2 && d.Class.Allows(scenario.Kill):
		return scenario.Step{Do: scenario.Kill, Target: t}
	case n < 2 || n == 4: // Without kills, only this ends a process.
		return scenario.Step{Do: scenario.Stop, Target: t}
	case n < 4:
		return scenario.Step{Do: scenario.Pause, Target: t}
	case n == 5 && d.Traits.Controller:
		return scenario.Step{Do: scenario.Cut, Target: t, Peer: theController}
	default:
		return scenario.Step{Do: rng.Weighted[scenario.Action]{{2, scenario.Cut}, {1, scenario.Stall}}.Pick(&d.Rand), Target: t}
	}
}

// starve keeps records from a broker while its heartbeats go on. A slow follower
// flaps: it lags out of the ISR, reaches the watermark, and rejoins.
func (d *drawer) starve(t scenario.Target) scenario.Step {
	s := d.fromBrokers(scenario.Cut, t)
	switch d.N(6) {
	case 0:
		s.Do, s.Delay = scenario.Slow, rng.Pick(&d.Rand, d.moment(), Lags(10+5*d.N(8)))
	case 1:
		s.Do = scenario.Stall
	case 2:
		s.Direction = scenario.Inbound
	}
	return s
}

// mislead holds up one kind of a broker's traffic with the controller, and no other.
func (d *drawer) mislead(t scenario.Target) scenario.Step {
	if !d.Traits.Controller {
		return d.partitionFrom(t)
	}
	s := scenario.Step{Do: rng.Weighted[scenario.Action]{{2, scenario.Stall}, {1, scenario.Cut}}.Pick(&d.Rand), Target: t, Peer: theController}
	s.Traffic = rng.Weighted[scenario.Traffic]{{2, scenario.Metadata}, {2, scenario.Proposals}, {1, scenario.Heartbeats}, {1, scenario.AllTraffic}}.Pick(&d.Rand)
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
	s := scenario.Step{Do: rng.Weighted[scenario.Action]{{2, scenario.Cut}, {1, scenario.Stall}, {1, scenario.Slow}, {1, scenario.Reset}}.Pick(&d.Rand), Target: t}
	switch d.N(8) {
	case 0:
		s.Peer = theClients
	case 1:
		s.Peer.Role = scenario.RoleEveryone
	case 2:
		s.Peer = d.anyBroker()
	case 3:
		s.Target = scenario.Target{Role: rng.Pick(&d.Rand, scenario.RoleFollowers, scenario.RoleISR)}
	case 4, 5:
		s.Target = d.someReplicas(1 + d.N(1<<d.RF-1))
	}
	if s.Do == scenario.Slow {
		s.Delay = rng.Pick(&d.Rand, d.moment(), Sessions(10+10*d.N(12)))
	}
	if s.Do != scenario.Reset && d.OneIn(3) {
		s.Direction = rng.Pick(&d.Rand, scenario.Inbound, scenario.Outbound)
	}
	return s
}

// move changes the leader, by command if there is one.
func (d *drawer) move(to scenario.Target) scenario.Step {
	if !d.Traits.MovesLeaders {
		return d.silence(theLeader)
	}
	return scenario.Step{Do: scenario.MoveLeader, Target: to}
}

// fault is any fault of the class.
func (d *drawer) fault(t scenario.Target) scenario.Step {
	if d.spread() && d.OneIn(5) {
		return d.wide()
	}
	if d.Operations && d.OneIn(4) {
		return d.operation(t)
	}
	if d.hazardous(4) {
		return d.anyHazard(t)
	}
	switch n := d.N(24); {
	case n < 5:
		return d.crash(t)
	case n < 9:
		return d.silence(t)
	case n < 12:
		return d.starve(t)
	case n < 15:
		return d.mislead(t)
	case n == 15 && d.Traits.Simulated:
		return scenario.Step{Do: scenario.SlowDisk, Target: t, Delay: d.moment()}
	case n == 16 && d.Traits.Controller:
		return scenario.Step{Do: rng.Pick(&d.Rand, scenario.Pause, scenario.Stop), Target: theController}
	case n < 21:
		return d.partitionFrom(t)
	case t == theLeader:
		return d.move(d.role(scenario.RoleFollower))
	default:
		return d.move(t)
	}
}

// change is something to wait for that a fault brings about.
func (d *drawer) change() scenario.State {
	if !d.Traits.Controller {
		return rng.Weighted[scenario.State]{{2, scenario.Acked}, {1, scenario.NewLeader}}.Pick(&d.Rand)
	}
	return rng.Weighted[scenario.State]{{2, scenario.Acked}, {2, scenario.NewLeader}, {1, scenario.ISRShrunk}, {1, scenario.ISRGrown}}.Pick(&d.Rand)
}

// await makes a step wait for a change, about as long as that can take.
func (d *drawer) await(s *scenario.Step, change scenario.State) {
	s.When, s.Within = Is(change), Sessions(150)
	if change == scenario.ISRSettled || d.OneIn(6) {
		s.Within = Lags(170)
	}
}

// awaitMark makes a step wait for a rare branch, if the system names any.
func (d *drawer) awaitMark(s *scenario.Step) {
	if len(d.Traits.Marks) == 0 {
		d.await(s, d.change())
		return
	}
	d.await(s, scenario.Marked)
	s.When.Mark = rng.Pick(&d.Rand, d.Traits.Marks...)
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
		d.await(s, d.change())
		if d.OneIn(3) {
			s.After = d.moment()
		}
	}
}

// planCure gives a fault its cure, or leaves it for later.
func (d *drawer) planCure(s *scenario.Step) {
	switch n := d.N(8); {
	case !s.Do.Lasts() || n == 0:
	case n < 3:
		s.Until = Is(d.change())
		if d.OneIn(2) {
			s.For = d.moment()
		}
	case s.Do.EndsProcess() && n < 6:
		s.For = d.moment()
	default:
		s.For = d.span()
	}
}

// restart brings a crashed broker back at once, if quick.
func (d *drawer) restart(s *scenario.Step, quick bool) {
	if quick && s.Do.EndsProcess() {
		s.For = d.moment()
	}
}

// cureAfter ends a fault after a span, unless it is one that is over at once.
func (d *drawer) cureAfter(s *scenario.Step, span scenario.Span) {
	if s.Do.Lasts() {
		s.For = span
	}
}
