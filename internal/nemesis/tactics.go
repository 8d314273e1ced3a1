package nemesis

import (
	"slices"

	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Tactics are loose shapes for a schedule, with every fault, target and timing
// drawn. Losses take chains of faults, which independent draws seldom make.

func (d *drawer) schedule() {
	d.add(scenario.Step{Do: scenario.Wait, After: d.moment()})
	for first := true; first || d.OneIn(5); first = false {
		rng.Pick(&d.Rand, d.blind, d.blind, d.erode, d.erode, d.erode, d.blackout, d.churn, d.fork, d.ambush, d.ambush)()
	}
	d.linger()

	// A run in which nothing fires proves nothing, so the first fault needs no luck.
	if i := slices.IndexFunc(d.steps, func(s scenario.Step) bool { return s.Do.IsFault() }); i >= 0 {
		first := &d.steps[i]
		first.When, first.Within = scenario.Condition{}, scenario.Span{}
		if role := first.Target.Role; role == scenario.RoleOutOfSync || role == scenario.RoleEligible || role == scenario.RoleLastLeader {
			first.Target = d.role(scenario.RoleReplica)
		}
		if d.rf == 1 && !first.Do.IsLossy() { // There is no follower to aim at, or to be cut from.
			d.steps = slices.Insert(d.steps, i, scenario.Step{Do: scenario.Pause, Target: leader, For: d.span(), Optional: true, Partition: d.partition})
		}
	}
}

// linger lets the last fault take effect before the run heals.
func (d *drawer) linger() {
	d.add(scenario.Step{Do: scenario.Wait, After: rng.Pick(&d.Rand, d.moment(), d.moment(), sessions(130))})
}

// blind is a few unrelated faults.
func (d *drawer) blind() {
	for range 1 + d.N(5) {
		s := d.add(d.fault(d.anyBroker()))
		d.trigger(s)
		d.remedy(s)
	}
}

// erode takes followers out of the ISR, lets writes land on the rest, strikes
// those, and brings the replicas back in some order.
func (d *drawer) erode() {
	out := rng.Pick(&d.Rand, d.rf-1, d.N(d.rf))
	knock := rng.Pick(&d.Rand, d.silence, d.silence, d.silence, d.silence, d.silence, d.crash, d.crash, d.starve)
	together := !d.OneIn(3)
	for i := range out {
		s := d.add(knock(scenario.Target{Role: scenario.RoleFollower}))
		if together && s.Do != scenario.Stop && !onProcess(s.Do) {
			s.Target.Pick = i // The others are still in the ISR, and fit the role.
		} else if !together {
			d.await(d.add(scenario.Step{Do: scenario.Wait}), scenario.ISRSettled)
		}
	}
	d.await(d.add(scenario.Step{Do: scenario.Wait}), scenario.ISRSettled)
	if !d.OneIn(4) {
		d.add(scenario.Step{Do: scenario.Wait, When: is(scenario.Acked), Within: sessions(40), After: rng.Pick(&d.Rand, scenario.Span{}, d.moment())})
	}

	strike := rng.Pick(&d.Rand, d.crash, d.crash, d.crash, d.silence)
	quick := d.OneIn(2)
	d.restart(d.add(strike(leader)), quick)
	if !d.OneIn(5) {
		for i := range d.rf - 1 - out {
			d.restart(d.add(strike(scenario.Target{Role: scenario.RoleFollower, Pick: rng.Pick(&d.Rand, 0, i)})), quick && d.OneIn(2))
		}
	}
	if !quick || d.OneIn(3) {
		d.await(d.add(scenario.Step{Do: scenario.Cure}), scenario.Offline)
	}
	d.add(scenario.Step{Do: scenario.Wait, When: is(scenario.Offline), Within: sessions(130)})
	d.add(scenario.Step{Do: scenario.Wait, When: is(scenario.Online), Within: sessions(200)})
}

func (d *drawer) restart(s *scenario.Step, quick bool) {
	if quick && s.Do.EndsProcess() {
		s.For = d.moment()
	}
}

// blackout crashes most or all replicas at nearly one moment.
func (d *drawer) blackout() {
	d.await(d.add(scenario.Step{Do: scenario.Wait}), scenario.Acked)
	gap := rng.Pick(&d.Rand, scenario.Span{}, scenario.Span{}, d.moment())
	first := d.N(d.rf)
	for i := range d.rf - d.N(3)/2 {
		s := d.add(d.crash(scenario.Target{Nodes: 2 << ((first + i) % d.rf)}))
		s.After, s.For = gap, rng.Pick(&d.Rand, d.moment(), d.moment(), d.span())
	}
	d.add(scenario.Step{Do: scenario.Wait, When: is(scenario.NewLeader), Within: sessions(200)})
}

// churn changes leaders quickly while some replicas cannot keep up with the
// records or with the news, which leaves logs that differ.
func (d *drawer) churn() {
	for range 3 + d.N(5) {
		var s *scenario.Step
		switch t := rng.Pick(&d.Rand, leader, d.role(scenario.RoleFollower), d.role(scenario.RoleFollower), lastLeader); d.N(9) {
		case 0, 1:
			s = d.add(d.starve(t))
		case 2:
			s = d.add(d.mislead(t))
		case 3:
			s = d.add(rng.Pick(&d.Rand, d.silence, d.crash)(t))
		case 4:
			s = d.add(scenario.Step{Do: scenario.Cure})
		default:
			s = d.add(d.move(rng.Pick(&d.Rand, d.role(scenario.RoleFollower), d.role(scenario.RoleFollower), lastLeader)))
		}
		s.After = rng.Pick(&d.Rand, d.moment(), sessions(5+5*d.N(8)))
		if d.OneIn(2) {
			d.remedy(s)
		}
	}
}

// fork keeps the records from one follower and the news from another, and passes
// the leadership round, with time for writes under each leader.
func (d *drawer) fork() {
	first := d.N(d.rf)
	behind, deaf := scenario.Target{Role: scenario.RoleFollower, Pick: first}, scenario.Target{Role: scenario.RoleFollower, Pick: first + 1}
	dwell := sessions(5 + 5*d.N(8))
	if s := d.add(d.starve(behind)); !d.OneIn(4) {
		s.Until = is(scenario.NewLeader)
	}
	s := d.add(rng.Pick(&d.Rand, d.mislead, d.silence)(deaf))
	if s.Do.OnNetwork() && d.traits.Controller && d.OneIn(2) {
		s.Do, s.Delay, s.Peer, s.Traffic = scenario.Cut, scenario.Span{}, controller, scenario.Metadata
	}
	if s.After = dwell; d.OneIn(3) {
		d.remedy(s)
	}
	d.add(d.move(behind))
	for range 1 + d.N(2) {
		d.add(d.move(rng.Pick(&d.Rand, lastLeader, lastLeader, d.role(scenario.RoleFollower)))).After = dwell
	}
	d.add(scenario.Step{Do: scenario.Wait, After: dwell})
}

// ambush upsets the cluster, and strikes in the middle of its recovery.
func (d *drawer) ambush() {
	for range 1 + d.N(2) {
		t := rng.Pick(&d.Rand, leader, d.role(scenario.RoleFollower))
		s := d.add(rng.Pick(&d.Rand, d.silence, d.silence, d.silence, d.starve)(t))
		if len(d.steps) > 2 {
			d.await(s, d.change())
		}
		s.Until = is(rng.Pick(&d.Rand, scenario.ISRShrunk, scenario.NewLeader))
		if t != leader && d.OneIn(2) || !d.traits.Controller {
			s.Until = is(scenario.ISRSettled)
		}
		s.For = rng.Pick(&d.Rand, scenario.Span{}, d.moment())
	}
	s := d.add(scenario.Step{Do: scenario.Wait})
	d.awaitMark(s)
	s.Within = rng.Pick(&d.Rand, sessions(250), sessions(250), lags(170))
	d.pounce()
}

// pounce is a quick chain of faults on the leader and on the subject of a mark.
func (d *drawer) pounce() {
	victim := subject
	if len(d.traits.Marks) == 0 {
		victim = d.role(scenario.RoleFollower)
	}
	if d.OneIn(2) {
		d.freeze(victim)
		return
	}
	for i := range 1 + d.N(4) {
		var s *scenario.Step
		switch d.N(12) {
		case 0, 1, 2:
			s = d.add(d.starve(victim))
		case 3, 4:
			s = d.add(d.move(victim))
			s.After = rng.Pick(&d.Rand, scenario.Span{}, d.moment())
		case 5, 6:
			s = d.add(d.mislead(leader))
		case 7:
			s = d.add(d.crash(victim))
		case 8:
			s = d.add(rng.Pick(&d.Rand, d.silence, d.crash)(leader))
		case 9:
			s = d.add(d.fault(victim))
		case 10:
			s = d.add(d.fault(leader))
		default:
			s = d.add(d.fault(d.anyBroker()))
		}
		if i > 0 && d.OneIn(4) {
			d.trigger(s)
		}
		if !d.OneIn(3) {
			d.remedy(s)
		}
	}
}

// freeze holds up what the leader was telling or hearing, changes the facts
// behind its back, and lets the old news arrive.
func (d *drawer) freeze(victim scenario.Target) {
	hold := d.add(d.mislead(leader))
	if !hold.Do.Lasts() {
		hold.Do = scenario.Stall // Without a controller it may be a reset, which holds nothing up.
	}
	if hold.Traffic != scenario.AllTraffic && d.OneIn(2) {
		hold.Do, hold.Delay, hold.Traffic = scenario.Stall, scenario.Span{}, scenario.Proposals
	}
	hold.For = rng.Pick(&d.Rand, sessions(120+10*d.N(16)), sessions(120+10*d.N(16)), lags(110+10*d.N(6)))
	wait := hold.For
	if d.OneIn(2) {
		d.restart(d.add(d.crash(victim)), !d.OneIn(3))
	}
	if !d.OneIn(4) {
		d.add(d.starve(victim))
	}
	d.add(scenario.Step{Do: scenario.Wait, After: wait})
	d.add(rng.Pick(&d.Rand, d.move(victim), d.move(victim), d.silence(leader))).After = d.moment()
}
