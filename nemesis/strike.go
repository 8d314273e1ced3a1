package nemesis

import (
	"time"

	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file is what to do at a moment that a search finds interesting. The victim
// is the replica that makes it so.

// blow makes one step of a strike.
type blow func(d *drawer, victim scenario.Target) scenario.Step

// swarm has the next strikes do without about half of the kinds of blow, or if
// not on, without none. A few kinds, dealt often, get where all of them seldom do.
func (d *drawer) swarm(on bool) {
	d.benched = 0
	if on {
		d.benched = d.Uint64()
	}
}

func (d *drawer) blow() blow {
	if d.Operations && d.OneIn(4) {
		return (*drawer).operation
	}
	if d.hazardous(6) {
		return (*drawer).anyHazard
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
func (d *drawer) aim(victim scenario.Target, onVictim, onLeader int) scenario.Target {
	return rng.Weighted[scenario.Target]{{onVictim, victim}, {onLeader, theLeader}, {2, d.role(scenario.RoleReplica)}}.Pick(&d.Rand)
}

func moveBlow(d *drawer, victim scenario.Target) scenario.Step {
	return d.move(rng.Weighted[scenario.Target]{{3, victim}, {2, d.role(scenario.RoleFollower)}, {2, theLastLeader}}.Pick(&d.Rand))
}

func starveBlow(d *drawer, victim scenario.Target) scenario.Step {
	return d.starve(d.aim(victim, 5, 1))
}

func cureBlow(d *drawer, victim scenario.Target) scenario.Step {
	return scenario.Step{Do: scenario.Cure, Target: rng.Pick(&d.Rand, scenario.Target{}, d.aim(victim, 1, 2))}
}

func deafenBlow(d *drawer, victim scenario.Target) scenario.Step {
	return d.holdUp(d.aim(victim, 1, 2), scenario.Metadata)
}

func proposalBlow(d *drawer, victim scenario.Target) scenario.Step {
	return d.holdUp(d.aim(victim, 0, 12), scenario.Proposals)
}

func heartbeatBlow(d *drawer, victim scenario.Target) scenario.Step {
	return d.holdUp(d.aim(victim, 3, 1), scenario.Heartbeats)
}

func writeBlow(*drawer, scenario.Target) scenario.Step {
	return scenario.Step{Do: scenario.Send, NoWait: true}
}

func crashBlow(d *drawer, victim scenario.Target) scenario.Step { return d.crash(d.aim(victim, 4, 2)) }

func silenceBlow(d *drawer, victim scenario.Target) scenario.Step {
	return d.silence(d.aim(victim, 2, 2))
}

func anyBlow(d *drawer, victim scenario.Target) scenario.Step { return d.fault(d.aim(victim, 2, 2)) }

func clientBlow(d *drawer, victim scenario.Target) scenario.Step {
	s := d.holdClients(d.aim(victim, 4, 4))
	s.For = d.span()
	return s
}

// holdClients holds up the requests that are on their way to a broker, or its answers.
func (d *drawer) holdClients(t scenario.Target) scenario.Step {
	return scenario.Step{
		Do: scenario.Stall, Target: t, Peer: theClients,
		Direction: rng.Weighted[scenario.Direction]{{1, scenario.BothWays}, {1, scenario.Inbound}, {2, scenario.Outbound}}.Pick(&d.Rand),
	}
}

// burst writes n records, mostly far enough apart for each to be a request of its own.
func (d *drawer) burst(n int) {
	for range n {
		gap := d.spanBetween(2*time.Millisecond, 128*time.Millisecond)
		d.add(scenario.Step{Do: scenario.Send, NoWait: true, After: gap})
	}
}

// strandBlow has a request arrive after its retry.
func strandBlow(d *drawer, victim scenario.Target) scenario.Step {
	if !d.Traits.Supports(scenario.Strand) {
		return d.partitionFrom(victim)
	}
	return rng.Pick(&d.Rand,
		scenario.Step{Do: scenario.Strand, Target: theLeader, Peer: theController, Traffic: scenario.Proposals},
		scenario.Step{Do: scenario.Strand, Target: d.aim(victim, 2, 2), Peer: scenario.Target{Role: scenario.RoleEveryone}})
}

// holdUp stops one kind of a broker's traffic with the controller. A stall keeps the
// message that is in flight for later. A cut loses it, so that news comes in one batch.
func (d *drawer) holdUp(t scenario.Target, traffic scenario.Traffic) scenario.Step {
	if !d.Traits.Controller {
		return scenario.Step{Do: rng.Pick(&d.Rand, scenario.Stall, scenario.Cut), Target: t}
	}
	ways := rng.Weighted[scenario.Action]{{1, scenario.Stall}, {3, scenario.Cut}}
	if traffic == scenario.Proposals {
		ways[0].Weight = 13
	}
	return scenario.Step{Do: ways.Pick(&d.Rand), Target: t, Peer: theController, Traffic: traffic}
}

// strike is a quick chain of blows.
func (d *drawer) strike(victim scenario.Target) {
	for i := range 1 + d.N(7) {
		s := d.add(d.blow()(d, victim))
		switch {
		case s.Do == scenario.Send:
			d.burst(d.N(3))
			continue
		case s.Peer == theClients && s.Do == scenario.Stall && d.OneIn(2): // What it holds is lost.
			d.add(scenario.Step{Do: scenario.Reset, Target: s.Target, Peer: theClients, After: Sessions(10 + 10*d.N(7))})
			continue
		case s.Do == scenario.MoveLeader && d.OneIn(2):
			s.After = d.dwell()
		case i == 0 || !d.Percent(40):
		case d.Percent(40):
			d.trigger(s)
		default:
			s.After = rng.Pick(&d.Rand, d.moment(), d.dwell())
		}
		if s.Do == scenario.MoveLeader && d.Percent(45) { // It fails back, as it does to a preferred leader.
			d.burst(d.N(5))
			s = d.add(d.move(theLastLeader))
			s.After = d.dwell()
		}
		if d.Percent(75) || s.Do.EndsProcess() && !d.OneIn(3) {
			d.planCure(s)
		}
	}
}

// hold keeps the victim as it is for a while, so that the rest of the cluster moves
// on without it. If it is party to a change of the ISR, that may be held instead.
func (d *drawer) hold(victim scenario.Target, changing bool) {
	var s scenario.Step
	switch {
	case changing && d.OneIn(2):
		s = d.holdUp(theLeader, scenario.Proposals)
	case d.Percent(15):
		s = rng.Pick(&d.Rand, d.starve, d.silence)(victim)
	default:
		s = d.holdUp(victim, scenario.Metadata)
	}
	s.For = rng.Pick(&d.Rand, d.span(), Sessions(100+10*d.N(20)))
	d.add(s)
}

// finishOff tries to turn a broken invariant into a loss that clients see. It keeps the
// victim from catching up and perhaps the leader from finding out, and then elects the victim.
func (d *drawer) finishOff(victim scenario.Target, down bool) {
	wait := rng.Weighted[scenario.Span]{{1, d.moment()}, {2, Sessions(200)}, {1, Lags(120)}}.Pick(&d.Rand)
	if d.OneIn(2) {
		d.add(d.holdUp(theLeader, scenario.Metadata))
	}
	if d.OneIn(2) {
		d.add(d.holdUp(theLeader, scenario.Proposals)).For = wait
	}
	if d.OneIn(2) {
		d.add(scenario.Step{Do: scenario.Cure, Target: victim})
	}
	d.add(d.fromBrokers(scenario.Cut, victim))
	d.chore(victim)
	if d.OneIn(3) {
		d.add(scenario.Step{Do: scenario.Cure, Target: d.role(scenario.RoleFollower)})
	}
	d.add(scenario.Step{Do: scenario.Wait, After: wait})
	if d.OneIn(2) {
		d.add(scenario.Step{Do: scenario.Cure, Target: theLeader})
	}
	d.add(scenario.Step{Do: scenario.Wait, After: rng.Pick(&d.Rand, d.moment(), Sessions(150))})
	if !down && !d.OneIn(4) {
		d.add(d.move(victim))
		return
	}
	d.add(d.silence(theLeader))
	d.add(scenario.Step{Do: scenario.Wait, When: Is(scenario.Offline), Within: Sessions(130)})
	d.chore(victim)
	d.add(scenario.Step{Do: scenario.Cure, Target: victim})
	d.add(scenario.Step{Do: scenario.Wait, When: Is(scenario.Online), Within: Sessions(250)})
}

// weather may slow some traffic for the whole run, which widens every race that it is in.
func (d *drawer) weather() {
	const ms = time.Millisecond
	if d.Traits.Controller && d.Percent(45) {
		for _, traffic := range [...]scenario.Traffic{scenario.Metadata, scenario.Proposals} {
			longest := 6400 * ms
			if d.combined() && traffic == scenario.Metadata {
				longest = 800 * ms // Any more would leave the quorum without a majority throughout.
			}
			if !d.OneIn(4) {
				d.add(scenario.Step{Do: scenario.Slow, Target: theController, Peer: theBrokers, Traffic: traffic, Delay: d.spanBetween(200*ms, longest)})
			}
		}
	}
	if d.Percent(35) {
		d.add(scenario.Step{Do: scenario.Slow, Target: theBrokers, Peer: theClients, Delay: d.spanBetween(100*ms, 1600*ms)})
	}
	if d.Percent(25) {
		slow := d.fromBrokers(scenario.Slow, d.role(scenario.RoleReplica))
		slow.Delay = d.spanBetween(400*ms, 6400*ms)
		d.add(slow)
	}
	d.hazardousWeather()
}
