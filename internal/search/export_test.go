package search

// Parts names each part of the search, after the whole.
var Parts = []string{"nothing", corpusPart: "corpus", invariantsPart: "invariants", holdPart: "hold", weatherPart: "weather", splicePart: "splice", swarmPart: "swarm"}

// Without returns the options with the nth of Parts taken away.
func (o Options) Without(n int) Options {
	o.without = part(n)
	return o
}
