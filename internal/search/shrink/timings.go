package shrink

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// A scenario is robust if it fails under RobustTimings of TimingSeeds seeds,
// its own among them. Only such a one is likely to fail on real brokers too.
const (
	TimingSeeds   = 10
	RobustTimings = 9
)

// score is the number of timings under which a scenario fails, given those under which it does not.
func score(missed []int) int { return TimingSeeds - len(missed) }

// failsUnder reports whether s fails under its nth timing.
func (k *shrinker) failsUnder(s *scenario.Scenario, n int) bool {
	other := with(s, func(s *scenario.Scenario) { s.Seed += uint64(n) })
	var startDelay time.Duration
	if k.ForBrokers && Portable(s) {
		startDelay = roughen(other, n)
	}
	return k.test(other, startDelay) != nil
}

// misses lists the timings under which s does not fail, and stops once it has more than the limit.
func (k *shrinker) misses(s *scenario.Scenario, limit int) []int {
	var missed []int
	for n := 1; n < TimingSeeds && len(missed) <= limit; n++ {
		if !k.failsUnder(s, n) {
			missed = append(missed, n)
		}
	}
	return missed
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

// keepingTimings runs a pass without letting the scenario miss more timings, and returns those
// that it then misses. Few edits spoil a timing, so they are checked together at the end. One
// that was spoilt becomes a witness to each edit, and the pass starts again.
func (k *shrinker) keepingTimings(missed []int, pass func()) []int {
	best, run := k.best, k.run
	defer func() { k.witnesses = nil }()
	for range TimingSeeds {
		pass()
		now := k.misses(k.best, len(missed))
		if len(now) <= len(missed) {
			return now
		}
		spoilt := slices.IndexFunc(now, func(n int) bool { return !slices.Contains(missed, n) })
		k.best, k.run = best, run
		k.witnesses = append(k.witnesses, now[spoilt])
	}
	return missed // The test has stopped answering.
}
