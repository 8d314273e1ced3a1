package nemesis

import (
	"github.com/ackcheck/ackcheck/internal/cluster/hazard"
	"github.com/ackcheck/ackcheck/internal/draw"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Stock returns the tactics that every search draws from. Each is a loose shape,
// with every fault, target and timing drawn. Losses take chains of faults, which
// independent draws seldom make.
func Stock() []Tactic {
	return []Tactic{shapes{{2, blind}, {3, erode}, {1, blackout}, {2, churn}, {2, ambush}, {1, relapse}, {2, pileUp}}}
}

type shapes rng.Weighted[func(*draw.Drawer)]

func (s shapes) Steps(b Brief) []scenario.Step {
	d := &draw.Drawer{Rand: rng.New(b.Seed), Traits: b.Traits, Class: b.Class, Lossy: b.Lossy, RF: b.RF}
	d.Layout = draw.Layout{Replicas: b.Replicas, Zones: b.Zones, Voters: b.Voters, Brokers: b.Brokers, LogDirs: b.LogDirs, Operations: b.Operations}
	if d.Spread() && d.OneIn(3) {
		siege(d)
	}
	switch hazards := &b.Traits.Hazards; {
	case hazards.CrashPoints && d.OneIn(6):
		d.CrashAtWrites()
	case hazards.Faults() != nil && d.OneIn(3):
		d.Endure()
	case hazards.TornWrites && d.Class == scenario.Outage && d.OneIn(8): // Only then can every copy be torn.
		blackout(d)
	default:
		rng.Weighted[func(*draw.Drawer)](s).Pick(&d.Rand)(d)
		if hazard.Any(hazards) && d.OneIn(2) { // A hazard can as well spoil a shape as sharpen it.
			imperil(d)
		}
	}
	if d.Operations {
		intersperse(d)
	}
	return d.Steps
}

// imperil mixes the system's hazards into a shape.
func imperil(d *draw.Drawer) {
	shape := d.Steps
	d.Steps = nil
	for _, step := range shape {
		d.Imperil(step)
	}
}

// intersperse has an operator go about their work while a shape plays out.
func intersperse(d *draw.Drawer) {
	shape := d.Steps
	d.Steps = nil
	for _, step := range shape {
		d.Chore(d.AnyBroker())
		d.Steps = append(d.Steps, step)
	}
	d.Chore(d.AnyBroker())
}

// siege takes out a zone or some of the controllers, so that another shape plays out without them, or as they return.
func siege(d *draw.Drawer) {
	for i := range 1 + d.N(2) {
		s := d.Add(d.Wide())
		if i > 0 {
			d.Trigger(s)
		}
		d.PlanCure(s)
	}
	d.Trigger(d.Add(scenario.Step{Do: scenario.Wait}))
}

// blind is a few unrelated faults.
func blind(d *draw.Drawer) {
	for range 1 + d.N(5) {
		s := d.Add(d.Fault(d.AnyBroker()))
		d.Trigger(s)
		d.PlanCure(s)
	}
}

// erode takes followers out of the ISR, lets writes land on the rest, strikes
// those, and brings the replicas back in some order.
func erode(d *draw.Drawer) {
	out := rng.Pick(&d.Rand, d.RF-1, d.N(d.RF))
	knock := rng.Weighted[draw.Maker]{{5, d.Silence}, {2, d.Crash}, {1, d.Starve}}.Pick(&d.Rand)
	together := !d.OneIn(3)
	for i := range out {
		s := d.Add(knock(scenario.Target{Role: scenario.RoleFollower}))
		if together && s.Do.OnNetwork() {
			s.Target.Pick = i // The others are still in the ISR, and fit the role.
		} else if !together {
			d.Await(d.Add(scenario.Step{Do: scenario.Wait}), scenario.ISRSettled)
		}
	}
	d.Await(d.Add(scenario.Step{Do: scenario.Wait}), scenario.ISRSettled)
	if !d.OneIn(4) {
		d.Add(scenario.Step{Do: scenario.Wait, When: draw.Is(scenario.Acked), Within: draw.Sessions(40), After: rng.Pick(&d.Rand, scenario.Span{}, d.Moment())})
	}

	strike := rng.Weighted[draw.Maker]{{3, d.Crash}, {1, d.Silence}}.Pick(&d.Rand)
	quick := d.OneIn(2)
	d.Restart(d.Add(strike(draw.Leader)), quick)
	if !d.OneIn(5) {
		for i := range d.RF - 1 - out {
			d.Restart(d.Add(strike(scenario.Target{Role: scenario.RoleFollower, Pick: rng.Pick(&d.Rand, 0, i)})), quick && d.OneIn(2))
		}
	}
	if !quick || d.OneIn(3) {
		d.Await(d.Add(scenario.Step{Do: scenario.Cure}), scenario.Offline)
	}
	d.Add(scenario.Step{Do: scenario.Wait, When: draw.Is(scenario.Offline), Within: draw.Sessions(130)})
	d.Add(scenario.Step{Do: scenario.Wait, When: draw.Is(scenario.Online), Within: draw.Sessions(200)})
}

// blackout crashes most or all replicas at nearly one moment.
func blackout(d *draw.Drawer) {
	d.Await(d.Add(scenario.Step{Do: scenario.Wait}), scenario.Acked)
	gap := rng.Weighted[scenario.Span]{{2, scenario.Span{}}, {1, d.Moment()}}.Pick(&d.Rand)
	first := d.N(d.RF)
	for i := range d.RF - d.N(3)/2 {
		s := d.Add(d.Crash(d.Replica((first + i) % d.RF)))
		s.After, s.For = gap, rng.Weighted[scenario.Span]{{2, d.Moment()}, {1, d.Span()}}.Pick(&d.Rand)
	}
	d.Add(scenario.Step{Do: scenario.Wait, When: draw.Is(scenario.NewLeader), Within: draw.Sessions(200)})
}

// churn changes leaders quickly while some replicas cannot keep up with the
// records or with the news, which leaves logs that differ.
func churn(d *draw.Drawer) {
	for range 3 + d.N(5) {
		var s *scenario.Step
		t := rng.Weighted[scenario.Target]{{1, draw.Leader}, {2, d.Role(scenario.RoleFollower)}, {1, draw.LastLeader}}.Pick(&d.Rand)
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
			s = d.Add(d.Move(rng.Weighted[scenario.Target]{{2, d.Role(scenario.RoleFollower)}, {1, draw.LastLeader}}.Pick(&d.Rand)))
		}
		s.After = rng.Pick(&d.Rand, d.Moment(), draw.Sessions(5+5*d.N(8)))
		if d.OneIn(2) {
			d.PlanCure(s)
		}
	}
}

// pileUp lets writes wait for their answers, and then disturbs the way to the leader, so that they are sent again.
func pileUp(d *draw.Drawer) {
	if d.Percent(60) { // The producer then has a connection, and a past.
		d.Add(scenario.Step{Do: scenario.Send})
	}
	followers := scenario.Target{Role: scenario.RoleFollowers}
	hold := d.Add(rng.Weighted[scenario.Step]{{2, d.HoldClients(draw.Leader)}, {1, d.Starve(followers)}, {1, d.Mislead(followers)}}.Pick(&d.Rand))
	d.CureAfter(hold, draw.Sessions(10+10*d.N(10)))
	upset := func() {
		reset := scenario.Step{Do: scenario.Reset, Target: draw.Leader, Peer: draw.Clients}
		d.PlanCure(d.Add(rng.Weighted[scenario.Step]{{2, reset}, {2, d.Move(d.Role(scenario.RoleFollower))}, {1, d.Fault(draw.Leader)}}.Pick(&d.Rand)))
	}
	if d.OneIn(3) {
		upset()
	}
	d.Burst(2 + d.N(10))
	upset()
	d.Burst(d.N(3))
}

// relapse hounds one broker: it goes down, and is hit again while it is down or starting.
func relapse(d *draw.Drawer) {
	victim := d.Replica(d.N(d.RF))
	stop := func(t scenario.Target) scenario.Step { return scenario.Step{Do: scenario.Stop, Target: t} }
	for i := range 2 + d.N(3) {
		s := d.Add(rng.Weighted[draw.Maker]{{2, stop}, {3, d.Crash}, {1, d.Mislead}, {1, d.Starve}}.Pick(&d.Rand)(victim))
		if i > 0 {
			s.After = rng.Pick(&d.Rand, d.Moment(), draw.Sessions(10+10*d.N(20)))
		}
		d.CureAfter(s, rng.Pick(&d.Rand, d.Moment(), d.Span()))
	}
}

// ambush upsets the cluster, and strikes in the middle of its recovery.
func ambush(d *draw.Drawer) {
	for range 1 + d.N(2) {
		t := rng.Pick(&d.Rand, draw.Leader, d.Role(scenario.RoleFollower))
		s := d.Add(rng.Weighted[draw.Maker]{{3, d.Silence}, {1, d.Starve}}.Pick(&d.Rand)(t))
		if len(d.Steps) > 1 {
			d.Await(s, d.Change())
		}
		s.Until = draw.Is(rng.Pick(&d.Rand, scenario.ISRShrunk, scenario.NewLeader))
		if t != draw.Leader && d.OneIn(2) || !d.Traits.Controller {
			s.Until = draw.Is(scenario.ISRSettled)
		}
		s.For = rng.Pick(&d.Rand, scenario.Span{}, d.Moment())
	}
	s := d.Add(scenario.Step{Do: scenario.Wait})
	d.AwaitMark(s)
	s.Within = rng.Weighted[scenario.Span]{{2, draw.Sessions(250)}, {1, draw.Lags(170)}}.Pick(&d.Rand)
	victim := scenario.Target{Role: scenario.RoleSubject}
	if len(d.Traits.Marks) == 0 {
		victim = d.Role(scenario.RoleFollower)
	}
	d.Strike(victim)
}
