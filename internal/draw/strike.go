package draw

import (
	"time"

	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file is what to do at a moment that a search finds interesting. The victim
// is the replica that makes it so.

// blow makes one step of a strike.
type blow func(d *Drawer, victim scenario.Target) scenario.Step

// Swarm has the next strikes do without about half of the kinds of blow, or if
// not on, without none. A few kinds, dealt often, get where all of them seldom do.
func (d *Drawer) Swarm(on bool) {
	d.benched = 0
	if on {
		d.benched = d.Uint64()
	}
}

func (d *Drawer) blow() blow {
	if d.Operations && d.OneIn(4) {
		return (*Drawer).Operation
	}
	if d.hazardous(6) {
		return (*Drawer).Hazard
	}
	crashes := 2
	if d.Class.Budgeted() && d.Lossy > 0 {
		crashes = 12 // It is what the class is about.
	}
	blows := rng.Weighted[blow]{
		{9, moveBlow}, {7, starveBlow}, {6, cureBlow}, {5, deafenBlow}, {3, proposalBlow}, {3, writeBlow},
		{crashes, crashBlow}, {3, clientBlow}, {2, strandBlow}, {1, heartbeatBlow}, {1, silenceBlow}, {2, anyBlow},
	}
	for i := range len(blows) - 1 { // The last always plays.
		if d.benched>>i&1 != 0 {
			blows[i].Weight = 0
		}
	}
	return blows.Pick(&d.Rand)
}

// aim weighs the victim and the leader against any replica, whose weight is 2.
func (d *Drawer) aim(victim scenario.Target, onVictim, onLeader int) scenario.Target {
	return rng.Weighted[scenario.Target]{{onVictim, victim}, {onLeader, Leader}, {2, d.Role(scenario.RoleReplica)}}.Pick(&d.Rand)
}

func moveBlow(d *Drawer, victim scenario.Target) scenario.Step {
	return d.Move(rng.Weighted[scenario.Target]{{3, victim}, {2, d.Role(scenario.RoleFollower)}, {2, LastLeader}}.Pick(&d.Rand))
}

func starveBlow(d *Drawer, victim scenario.Target) scenario.Step {
	return d.Starve(d.aim(victim, 5, 1))
}

func cureBlow(d *Drawer, victim scenario.Target) scenario.Step {
	return scenario.Step{Do: scenario.Cure, Target: rng.Pick(&d.Rand, scenario.Target{}, d.aim(victim, 1, 2))}
}

func deafenBlow(d *Drawer, victim scenario.Target) scenario.Step {
	return d.holdUp(d.aim(victim, 1, 2), scenario.Metadata)
}

func proposalBlow(d *Drawer, victim scenario.Target) scenario.Step {
	return d.holdUp(d.aim(victim, 0, 12), scenario.Proposals)
}

func heartbeatBlow(d *Drawer, victim scenario.Target) scenario.Step {
	return d.holdUp(d.aim(victim, 3, 1), scenario.Heartbeats)
}

func writeBlow(*Drawer, scenario.Target) scenario.Step {
	return scenario.Step{Do: scenario.Send, NoWait: true}
}

func crashBlow(d *Drawer, victim scenario.Target) scenario.Step { return d.Crash(d.aim(victim, 4, 2)) }

func silenceBlow(d *Drawer, victim scenario.Target) scenario.Step {
	return d.Silence(d.aim(victim, 2, 2))
}

func anyBlow(d *Drawer, victim scenario.Target) scenario.Step { return d.Fault(d.aim(victim, 2, 2)) }

func clientBlow(d *Drawer, victim scenario.Target) scenario.Step {
	s := d.HoldClients(d.aim(victim, 4, 4))
	s.For = d.Span()
	return s
}

// HoldClients holds up the requests that are on their way to a broker, or its answers.
func (d *Drawer) HoldClients(t scenario.Target) scenario.Step {
	return scenario.Step{
		Do: scenario.Stall, Target: t, Peer: Clients,
		Direction: rng.Weighted[scenario.Direction]{{1, scenario.BothWays}, {1, scenario.Inbound}, {2, scenario.Outbound}}.Pick(&d.Rand),
	}
}

// Burst writes n records, mostly far enough apart for each to be a request of its own.
func (d *Drawer) Burst(n int) {
	for range n {
		gap := d.spanBetween(2*time.Millisecond, 128*time.Millisecond)
		d.Add(scenario.Step{Do: scenario.Send, NoWait: true, After: gap})
	}
}

// strandBlow has a request arrive after its retry.
func strandBlow(d *Drawer, victim scenario.Target) scenario.Step {
	if !d.Traits.Supports(scenario.Strand) {
		return d.partitionFrom(victim)
	}
	return rng.Pick(&d.Rand,
		scenario.Step{Do: scenario.Strand, Target: Leader, Peer: Controller, Traffic: scenario.Proposals},
		scenario.Step{Do: scenario.Strand, Target: d.aim(victim, 2, 2), Peer: scenario.Target{Role: scenario.RoleEveryone}})
}

// holdUp stops one kind of a broker's traffic with the controller. A stall keeps the
// message that is in flight for later. A cut loses it, so that news comes in one batch.
func (d *Drawer) holdUp(t scenario.Target, traffic scenario.Traffic) scenario.Step {
	if !d.Traits.Controller {
		return scenario.Step{Do: rng.Pick(&d.Rand, scenario.Stall, scenario.Cut), Target: t}
	}
	ways := rng.Weighted[scenario.Action]{{1, scenario.Stall}, {3, scenario.Cut}}
	if traffic == scenario.Proposals {
		ways[0].Weight = 13
	}
	return scenario.Step{Do: ways.Pick(&d.Rand), Target: t, Peer: Controller, Traffic: traffic}
}

// Strike is a quick chain of blows.
func (d *Drawer) Strike(victim scenario.Target) {
	for i := range 1 + d.N(7) {
		s := d.Add(d.blow()(d, victim))
		switch {
		case s.Do == scenario.Send:
			d.Burst(d.N(3))
			continue
		case s.Peer == Clients && s.Do == scenario.Stall && d.OneIn(2): // What it holds is lost.
			d.Add(scenario.Step{Do: scenario.Reset, Target: s.Target, Peer: Clients, After: Sessions(10 + 10*d.N(7))})
			continue
		case s.Do == scenario.MoveLeader && d.OneIn(2):
			s.After = d.dwell()
		case i == 0 || !d.Percent(40):
		case d.Percent(40):
			d.Trigger(s)
		default:
			s.After = rng.Pick(&d.Rand, d.Moment(), d.dwell())
		}
		if s.Do == scenario.MoveLeader && d.Percent(45) { // It fails back, as it does to a preferred leader.
			d.Burst(d.N(5))
			s = d.Add(d.Move(LastLeader))
			s.After = d.dwell()
		}
		if d.Percent(75) || s.Do.EndsProcess() && !d.OneIn(3) {
			d.PlanCure(s)
		}
	}
}

// Hold keeps the victim as it is for a while, so that the rest of the cluster moves
// on without it. If it is party to a change of the ISR, that may be held instead.
func (d *Drawer) Hold(victim scenario.Target, changing bool) {
	var s scenario.Step
	switch {
	case changing && d.OneIn(2):
		s = d.holdUp(Leader, scenario.Proposals)
	case d.Percent(15):
		s = rng.Pick(&d.Rand, d.Starve, d.Silence)(victim)
	default:
		s = d.holdUp(victim, scenario.Metadata)
	}
	s.For = rng.Pick(&d.Rand, d.Span(), Sessions(100+10*d.N(20)))
	d.Add(s)
}

// Finish tries to turn a broken invariant into a loss that clients see. It keeps the
// victim from catching up and perhaps the leader from finding out, and then elects the victim.
func (d *Drawer) Finish(victim scenario.Target, down bool) {
	wait := rng.Weighted[scenario.Span]{{1, d.Moment()}, {2, Sessions(200)}, {1, Lags(120)}}.Pick(&d.Rand)
	if d.OneIn(2) {
		d.Add(d.holdUp(Leader, scenario.Metadata))
	}
	if d.OneIn(2) {
		d.Add(d.holdUp(Leader, scenario.Proposals)).For = wait
	}
	if d.OneIn(2) {
		d.Add(scenario.Step{Do: scenario.Cure, Target: victim})
	}
	d.Add(d.fromBrokers(scenario.Cut, victim))
	d.Chore(victim)
	if d.OneIn(3) {
		d.Add(scenario.Step{Do: scenario.Cure, Target: d.Role(scenario.RoleFollower)})
	}
	d.Add(scenario.Step{Do: scenario.Wait, After: wait})
	if d.OneIn(2) {
		d.Add(scenario.Step{Do: scenario.Cure, Target: Leader})
	}
	d.Add(scenario.Step{Do: scenario.Wait, After: rng.Pick(&d.Rand, d.Moment(), Sessions(150))})
	if !down && !d.OneIn(4) {
		d.Add(d.Move(victim))
		return
	}
	d.Add(d.Silence(Leader))
	d.Add(scenario.Step{Do: scenario.Wait, When: Is(scenario.Offline), Within: Sessions(130)})
	d.Chore(victim)
	d.Add(scenario.Step{Do: scenario.Cure, Target: victim})
	d.Add(scenario.Step{Do: scenario.Wait, When: Is(scenario.Online), Within: Sessions(250)})
}

// Weather may slow some traffic for the whole run, which widens every race that it is in.
func (d *Drawer) Weather() {
	const ms = time.Millisecond
	if d.Traits.Controller && d.Percent(45) {
		for _, traffic := range [...]scenario.Traffic{scenario.Metadata, scenario.Proposals} {
			longest := 6400 * ms
			if d.combined() && traffic == scenario.Metadata {
				longest = 800 * ms // Any more would leave the quorum without a majority throughout.
			}
			if !d.OneIn(4) {
				d.Add(scenario.Step{Do: scenario.Slow, Target: Controller, Peer: brokers, Traffic: traffic, Delay: d.spanBetween(200*ms, longest)})
			}
		}
	}
	if d.Percent(35) {
		d.Add(scenario.Step{Do: scenario.Slow, Target: brokers, Peer: Clients, Delay: d.spanBetween(100*ms, 1600*ms)})
	}
	if d.Percent(25) {
		slow := d.fromBrokers(scenario.Slow, d.Role(scenario.RoleReplica))
		slow.Delay = d.spanBetween(400*ms, 6400*ms)
		d.Add(slow)
	}
	d.hazardousWeather()
}
