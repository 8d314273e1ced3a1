package draw

import (
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Churn changes leaders quickly while some replicas cannot keep up with the
// records or with the news, which leaves logs that differ.
func (d *Drawer) Churn() {
	for range 3 + d.N(5) {
		var s *scenario.Step
		t := rng.Weighted[scenario.Target]{{1, Leader}, {2, d.Role(scenario.RoleFollower)}, {1, LastLeader}}.Pick(&d.Rand)
		switch d.N(9) {
		case 0, 1:
			s = d.Add(d.Starve(t))
		case 2:
			s = d.Add(d.Mislead(t))
		case 3:
			s = d.Add(rng.Pick(&d.Rand, d.Silence, d.Crash)(t))
		case 4:
			s = d.Add(scenario.Step{Do: scenario.Cure})
		default:
			s = d.Add(d.Move(rng.Weighted[scenario.Target]{{2, d.Role(scenario.RoleFollower)}, {1, LastLeader}}.Pick(&d.Rand)))
		}
		s.After = rng.Pick(&d.Rand, d.Moment(), Sessions(5+5*d.N(8)))
		if d.OneIn(2) {
			d.PlanCure(s)
		}
	}
}

// Pounce is a quick chain of faults on the leader and on the subject of a mark.
func (d *Drawer) Pounce() {
	victim := subject
	if len(d.Traits.Marks) == 0 {
		victim = d.Role(scenario.RoleFollower)
	}
	if d.OneIn(2) {
		d.freeze(victim)
		return
	}
	for i := range 1 + d.N(4) {
		var s *scenario.Step
		switch d.N(12) {
		case 0, 1, 2:
			s = d.Add(d.Starve(victim))
		case 3, 4:
			s = d.Add(d.Move(victim))
			s.After = rng.Pick(&d.Rand, scenario.Span{}, d.Moment())
		case 5, 6:
			s = d.Add(d.Mislead(Leader))
		case 7:
			s = d.Add(d.Crash(victim))
		case 8:
			s = d.Add(rng.Pick(&d.Rand, d.Silence, d.Crash)(Leader))
		case 9:
			s = d.Add(d.Fault(victim))
		case 10:
			s = d.Add(d.Fault(Leader))
		default:
			s = d.Add(d.Fault(d.AnyBroker()))
		}
		if i > 0 && d.OneIn(4) {
			d.Trigger(s)
		}
		if !d.OneIn(3) {
			d.PlanCure(s)
		}
	}
}

// freeze holds up what the leader was telling or hearing, changes the facts
// behind its back, and lets the old news arrive.
func (d *Drawer) freeze(victim scenario.Target) {
	hold := d.Add(d.Mislead(Leader))
	if !hold.Do.Lasts() {
		hold.Do = scenario.Stall // Without a controller it may be a reset, which holds nothing up.
	}
	if hold.Traffic != scenario.AllTraffic && d.OneIn(2) {
		hold.Do, hold.Delay, hold.Traffic = scenario.Stall, scenario.Span{}, scenario.Proposals
	}
	hold.For = rng.Weighted[scenario.Span]{{2, Sessions(120 + 10*d.N(16))}, {1, Lags(110 + 10*d.N(6))}}.Pick(&d.Rand)
	wait := hold.For
	if d.OneIn(2) {
		d.Restart(d.Add(d.Crash(victim)), !d.OneIn(3))
	}
	if !d.OneIn(4) {
		d.Add(d.Starve(victim))
	}
	d.Add(scenario.Step{Do: scenario.Wait, After: wait})
	d.Add(rng.Weighted[scenario.Step]{{2, d.Move(victim)}, {1, d.Silence(Leader)}}.Pick(&d.Rand)).After = d.Moment()
}

// Restart brings a crashed broker back at once, if quick.
func (d *Drawer) Restart(s *scenario.Step, quick bool) {
	if quick && s.Do.EndsProcess() {
		s.For = d.Moment()
	}
}
