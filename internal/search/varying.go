package search

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/internal/search/shrink"
	"github.com/ackcheck/ackcheck/scenario"
)

// minimizeVarying is minimize where runs vary. It takes the candidate that fails most often, and
// keeps an edit only if that fails about as often, or the result would lean on luck. It reports
// whether any candidate failed again.
func (m *minimizer) minimizeVarying() (shrunk, bool) {
	const trials = 8
	best, most := m.candidates[0], 0
	var first *shrink.Run
	for _, c := range m.candidates {
		if run, failed := m.tally(c.scenario, c.anomaly, most+1, trials, trials); failed > most {
			best, most, first = c, failed, run
		}
	}
	need, tries := 1, 4
	switch {
	case most == 0:
		return shrunk{candidate: best}, false
	case most >= trials-1:
		need, tries = 3, 3
	case most >= trials/2:
		need, tries = 2, 3
	}
	known := map[string]*shrink.Run{string(best.scenario.Marshal()): first}
	test := func(s *scenario.Scenario, _ time.Duration) *shrink.Run {
		key := string(s.Marshal())
		lacking := func(step scenario.Step) bool { return step.Do.IsFault() && !m.traits.Supports(step.Do) }
		if _, ok := known[key]; !ok && !slices.ContainsFunc(s.Steps, lacking) {
			known[key], _ = m.tally(s, best.anomaly, need, need, tries)
		}
		return known[key]
	}
	s := shrunk{candidate: best}
	s.scenario, s.timings = shrink.Polish(shrink.Reduce(best.scenario, test), test, shrink.Options{Quick: true})
	return s, true
}

// tally plays a scenario until it has failed enough times, or cannot fail as often as is needed within
// its tries. It returns a failing run if the need was met.
func (m *minimizer) tally(s *scenario.Scenario, anomaly string, need, enough, tries int) (run *shrink.Run, failed int) {
	for ; tries > 0 && failed < enough && failed+tries >= need; tries-- {
		m.answers = answers{}
		if again := m.test(anomaly)(s, 0); again != nil {
			run, failed = again, failed+1
		}
	}
	if failed < need {
		return nil, failed
	}
	for i := range run.Steps {
		run.Steps[i].Target = 0 // A role must stay one, since it is another server in each run.
	}
	return run, failed
}
