package search

import (
	"hash/maphash"
	"reflect"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/internal/search/shrink"
	"github.com/ackcheck/ackcheck/scenario"
)

// answers remembers how the shrinker's scenarios went, since it asks about many twice.
type answers map[question][]answer

// question tells most scenarios apart, and costs far less than writing one out.
type question struct {
	config       scenario.Config
	anomaly      string
	startDelay   time.Duration
	seed, digest uint64
}

// answer has no run if the scenario did not fail.
type answer struct {
	scenario scenario.Scenario
	run      *shrink.Run
}

var digestSeed = maphash.MakeSeed() // It decides only which answers are compared.

func ask(s *scenario.Scenario, anomaly string, startDelay time.Duration) question {
	var h maphash.Hash
	h.SetSeed(digestSeed)
	maphash.WriteComparable(&h, s.Workload)
	for i := range s.Steps {
		step := &s.Steps[i]
		maphash.WriteComparable(&h, step.Do)
		maphash.WriteComparable(&h, [...]scenario.Span{step.After, step.For, step.Delay})
		maphash.WriteComparable(&h, [...]scenario.Target{step.Target, step.Peer})
		maphash.WriteComparable(&h, [...]scenario.Condition{step.When, step.Until})
	}
	return question{s.Settings.Config, anomaly, startDelay, s.Seed, h.Sum64()}
}

func (a answers) find(q question, s *scenario.Scenario) (run *shrink.Run, known bool) {
	for i := range a[q] {
		if reflect.DeepEqual(&a[q][i].scenario, s) {
			return a[q][i].run, true
		}
	}
	return nil, false
}

func (a answers) add(q question, s *scenario.Scenario, run *shrink.Run) {
	kept := *s
	kept.Steps, kept.Settings.Topics = slices.Clone(s.Steps), slices.Clone(s.Settings.Topics)
	a[q] = append(a[q], answer{kept, run})
}
