package shrink

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/internal/draw"
	"github.com/ackcheck/ackcheck/scenario"
)

// A scenario is robust if it fails under RobustTimings of TimingSeeds seeds,
// its own among them. Only such a one is likely to fail on real brokers too.
const (
	TimingSeeds   = 10
	RobustTimings = 9
)

// timings counts the seeds under which the best scenario fails.
func (k *shrinker) timings() int { return 1 + k.otherTimings(k.best, 0) }

// otherTimings counts those besides its own under which s fails, giving up once atLeast is out of reach.
func (k *shrinker) otherTimings(s *scenario.Scenario, atLeast int) int {
	failed := 0
	rough := k.forBrokers && !slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return !step.Portable() })
	for n := 1; n < TimingSeeds && failed+TimingSeeds-n >= atLeast; n++ {
		other, startDelay := with(s, func(s *scenario.Scenario) { s.Seed += uint64(n) }), time.Duration(0)
		if rough {
			startDelay = roughen(other, n)
		}
		if _, fails := k.test(other, startDelay); fails {
			failed++
		}
	}
	return failed
}

// roughen gives the nth timing of a scenario some of the ways of real brokers, and
// returns its start delay. Their heartbeats are in any phase, nothing under a second
// can be timed on them, and a JVM on a busy machine takes several sessions to start.
func roughen(s *scenario.Scenario, n int) (startDelay time.Duration) {
	for i := range s.Steps {
		if after := &s.Steps[i].After; n%3 != 0 && after.Percent == 0 && after.Fixed < time.Second {
			after.Fixed = time.Duration(n%3-1) * 300 * time.Millisecond
		}
	}
	if len(s.Steps) > 0 {
		s.Steps[0].After.Fixed += s.Settings.HeartbeatInterval * time.Duration(n*7%TimingSeeds) / TimingSeeds
	}
	return time.Duration(n%2) * 3 * s.Settings.SessionTimeout
}

// harden retimes a scenario until it fails under every timing seed, taking every edit
// that helps. It returns the number of seeds under which the result fails.
func (k *shrinker) harden() int {
	score := k.timings()
	consider := func(s *scenario.Scenario) {
		if s == nil || score >= TimingSeeds {
			return
		}
		if played, ok := k.acceptable(s); ok {
			if n := 1 + k.otherTimings(s, score); n > score {
				k.best, k.played, score = s, played, n
			}
		}
	}
	for round := 0; round == 0 || round == 1 && score < RobustTimings; round++ {
		unfinished := k.best
		for _, ending := range endings(unfinished) {
			consider(with(unfinished, func(s *scenario.Scenario) { s.Steps = append(s.Steps, ending...) }))
		}
		for i := range k.best.Steps {
			for _, edit := range saferTimings {
				if score < RobustTimings {
					consider(edited(k.best, i, edit))
				}
			}
		}
	}
	return score
}

// endings lists ways to settle who leads next. Healing starts every broker at once, and leaves that to a race.
func endings(s *scenario.Scenario) [][]scenario.Step {
	if len(s.Steps) == 0 {
		return nil
	}
	p := s.Steps[0].Partition
	wait := func(until scenario.Condition) scenario.Step {
		return scenario.Step{Do: scenario.Wait, When: until, Within: draw.Sessions(800), Optional: true, Partition: p}
	}
	all := [][]scenario.Step{{wait(draw.Is(scenario.NewLeader))}, {wait(draw.Is(scenario.ISRSettled))}}
	for _, b := range s.Settings.Replicas(p) {
		leads := wait(scenario.Condition{Is: scenario.LeaderIs, Nodes: scenario.Brokers(b)})
		cure := scenario.Step{Do: scenario.Cure, Target: scenario.Target{Nodes: scenario.Brokers(b)}, Optional: true, Partition: p}
		offline := wait(draw.Is(scenario.Offline))
		all = append(all, []scenario.Step{leads}, []scenario.Step{cure, leads}, []scenario.Step{offline, leads}, []scenario.Step{offline, cure, leads})
	}
	return all
}
