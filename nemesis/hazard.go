package nemesis

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file draws the faults that a system has asked for. For any other system it takes nothing from the stream.

// hazardous is true once in n times, if there are hazards to draw.
func (d *drawer) hazardous(n int) bool { return d.Traits.Hazards.Faults() != nil && d.OneIn(n) }

// anyHazard is any of the system's hazards.
func (d *drawer) anyHazard(t scenario.Target) scenario.Step { return d.hazard(d.hazardKind(), t) }

func (d *drawer) hazardKind() scenario.Action {
	h := &d.Traits.Hazards
	var kinds rng.Weighted[scenario.Action]
	for _, fault := range h.Faults() {
		kinds = append(kinds, rng.Weighted[scenario.Action]{{2, fault}}...)
		switch last := &kinds[len(kinds)-1]; {
		case fault == scenario.Act:
			last.Weight *= len(h.Actions)
		case fault.OnDatagrams(): // The weather has them often.
			last.Weight = 1
		}
	}
	return kinds.Pick(&d.Rand)
}

func (d *drawer) hazard(do scenario.Action, t scenario.Target) scenario.Step {
	s, h := scenario.Step{Do: do, Target: t}, &d.Traits.Hazards
	switch {
	case do == scenario.Drift:
		s.Rate = scenario.Rate(d.within(int64(h.Drift)))
	case do == scenario.Jump:
		s.Jump = time.Duration(d.within(int64(h.Jump)))
	case do == scenario.Act:
		s.Name = rng.Pick(&d.Rand, h.Actions...)
	case do.OnDatagrams():
		s.Rate = scenario.Percent * rng.Pick[scenario.Rate](&d.Rand, 10, 30, 60)
		if do == scenario.Duplicate && d.OneIn(2) {
			s.Rate = 100 * scenario.Percent
		}
		if do != scenario.Drop {
			s.Delay = rng.Pick(&d.Rand, d.moment(), d.moment(), d.span())
		}
		s.Direction = rng.Pick(&d.Rand, scenario.BothWays, scenario.BothWays, scenario.Inbound, scenario.Outbound)
	}
	return s
}

// within is most often the bound itself, on either side of zero, since that is where a margin runs out.
func (d *drawer) within(bound int64) int64 {
	return rng.Pick[int64](&d.Rand, 1, -1) * max(1, bound/rng.Pick[int64](&d.Rand, 1, 1, 1, 1, 1, 1, 2, 10))
}

// hazardousWeather has some hazards last the whole run: one clock that runs against the others, and an unreliable network.
func (d *drawer) hazardousWeather() {
	h := &d.Traits.Hazards
	if h.Drift > 0 && d.Percent(40) {
		d.skew(scenario.Drift, rng.Pick(&d.Rand, theLeader, theLeader, d.replica(d.N(d.RF))))
	}
	for _, do := range [...]scenario.Action{scenario.Drop, scenario.Duplicate, scenario.Reorder} {
		if h.Datagrams && d.Percent(20) {
			for i := range d.RF - 1 {
				s := d.add(d.hazard(do, d.replica(i)))
				s.Direction = scenario.BothWays
				if do == scenario.Drop {
					s.Rate = 10 * scenario.Percent // Any more would leave few writes acknowledged.
				}
			}
		}
	}
}

// addWithHazard may put a hazard before a step, and move a crash onto a write.
func (d *drawer) addWithHazard(step scenario.Step) {
	if d.hazardous(4) {
		t := step.Target
		if t == (scenario.Target{}) || t == theController || t.Role == scenario.RoleSubject || d.OneIn(2) {
			t = d.anyBroker()
		}
		if s := d.add(d.anyHazard(t)); !d.OneIn(3) {
			d.planCure(s)
		}
		if step.After.IsZero() && d.OneIn(2) {
			step.After = d.moment()
		}
	}
	crash := step.Do == scenario.Kill || step.Do == scenario.PowerLoss
	if crash && d.Traits.Hazards.CrashPoints && step.When.Is == "" && step.Target.Role.Zone() == "" && d.OneIn(4) {
		d.atWrite(&step)
	}
	d.steps = append(d.steps, step)
}

// atWrite aims a crash at whichever server makes one of the next writes.
func (d *drawer) atWrite(s *scenario.Step) {
	s.When = scenario.Condition{Is: scenario.Marked, Mark: cluster.MarkWrite, Skip: d.N(rng.Pick(&d.Rand, 4, 12, 40))}
	if d.OneIn(3) {
		s.When.Mark, s.When.Skip = cluster.MarkTruncate, d.N(2)
	}
	s.Target, s.After, s.Within = scenario.Target{Role: scenario.RoleSubject}, scenario.Span{}, Sessions(200)
}

// crashAtWrites has the cluster recover from some fault, and crashes servers in the middle of their writes meanwhile.
func (d *drawer) crashAtWrites() {
	minority := (d.RF - 1) / 2
	if d.OneIn(3) {
		minority = 0
	}
	for i := range minority { // What is written next then has no copy to spare.
		d.add(rng.Pick(&d.Rand, d.silence, d.starve)(scenario.Target{Role: scenario.RoleFollower, Pick: i}))
		d.await(d.add(scenario.Step{Do: scenario.Wait}), scenario.Acked)
	}
	d.planCure(d.add(rng.Pick(&d.Rand, d.silence, d.crash, d.starve)(rng.Pick(&d.Rand, theLeader, d.anyBroker()))))
	if d.OneIn(2) {
		d.add(scenario.Step{Do: scenario.Cure})
	}
	for range 1 + d.N(3) {
		s := d.crash(theLeader)
		if s.Do.EndsProcess() {
			d.atWrite(&s)
		}
		d.planCure(d.add(s))
	}
}

// endure lets one kind of hazard work on some servers for a while, and then has them start from their disks, or
// others take over. Real causes are often shared, such as a volume or a time source, so it may hit them all.
func (d *drawer) endure() {
	do := d.hazardKind()
	victims := []scenario.Target{rng.Pick(&d.Rand, theLeader, d.replica(d.N(d.RF)))}
	if do != scenario.FlipBit && !onClock(do) && d.OneIn(2) {
		victims = victims[:0]
		for i, first := 0, d.N(d.RF); i < d.RF-d.N(2); i++ {
			victims = append(victims, d.replica((first+i)%d.RF))
		}
	}
	length := rng.Pick(&d.Rand, scenario.Span{}, d.dwell(), d.span())
	for _, t := range victims {
		if onClock(do) {
			d.skew(do, t)
		} else {
			d.cureAfter(d.add(d.hazard(do, t)), length)
		}
	}
	d.trigger(d.add(scenario.Step{Do: scenario.Wait}))
	d.add(scenario.Step{Do: scenario.Wait, After: d.dwell()})
	strike := rng.Pick(&d.Rand, d.crash, d.silence)
	if onClock(do) { // A wrong clock misleads only a process that lives on.
		strike = func(t scenario.Target) scenario.Step {
			return scenario.Step{Do: rng.Pick(&d.Rand, scenario.Cut, scenario.Stall, scenario.Pause), Target: t}
		}
	}
	for _, t := range victims {
		d.planCure(d.add(strike(t)))
	}
	if d.OneIn(2) && len(victims) > 0 { // A lone server has no followers.
		d.strike(victims[0])
	}
}

// skew sets one clock against all the others, since what matters is how they differ.
func (d *drawer) skew(do scenario.Action, t scenario.Target) {
	d.await(d.add(scenario.Step{Do: scenario.Wait}), scenario.Online)
	s := *d.add(d.hazard(do, t))
	s.Target, s.Rate, s.Jump = theBrokers, -s.Rate, -s.Jump
	d.add(s)
}

func onClock(do scenario.Action) bool { return do == scenario.Drift || do == scenario.Jump }
