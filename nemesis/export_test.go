package nemesis

import "github.com/ackcheck/ackcheck/scenario"

// Parts names each part of the search, after the whole.
var Parts = []string{"nothing", corpusPart: "corpus", invariantsPart: "invariants", holdPart: "hold", weatherPart: "weather", splicePart: "splice", swarmPart: "swarm"}

// Without takes the nth of Parts away from a source that Explore returned.
func Without(n int, from Source) Source {
	from.(*explorer).without = part(n)
	return from
}

// Retrace returns a scenario that plays one of the leads of such a source, and the sighting that it should come to.
func Retrace(from Source) (*scenario.Scenario, Sighting) {
	e := from.(*explorer)
	l, _ := e.corpus.pick(&e.Rand)
	s := *e.template
	s.Seed, s.Workload = l.way.seed, l.way.workload
	s.Steps = append(l.way.steps(l.Step), scenario.Step{Do: scenario.Wait, When: l.When, Optional: true})
	return &s, l.Sighting
}
