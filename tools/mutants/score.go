package mutants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
)

// Result is one mutant's fate.
type Result struct {
	Mutant
	Outcome outcome.Outcome `json:"outcome"`
	Reached bool            `json:"reached"`
	// ChangedHistory says of a survivor that some run's history differed from the unmutated model's.
	ChangedHistory bool `json:"changed_history,omitempty"`
	// Harmless is the reason that harmless.txt gives.
	Harmless string `json:"harmless,omitempty"`
}

// Rate counts the mutants that were caught, and how.
type Rate struct {
	Tried  int                  `json:"tried"`
	Caught int                  `json:"caught"`
	By     map[outcome.Kind]int `json:"by,omitempty"`
}

func (r *Rate) add(kind outcome.Kind) {
	r.Tried++
	if kind == outcome.Survived {
		return
	}
	if r.By == nil {
		r.By = map[outcome.Kind]int{}
	}
	r.Caught++
	r.By[kind]++
}

// Score is the outcome of a measurement.
type Score struct {
	Runs int    `json:"runs"`
	Seed uint64 `json:"seed"`
	// Mutants is how many the model has.
	Mutants int  `json:"mutants"`
	Studied Rate `json:"studied"`
	Counted Rate `json:"counted"`
	// Harmful is the studied half without the survivors that are listed as harmless.
	Harmful Rate `json:"harmful"`
	// Stale lists the harmless ids that the model no longer has, and Refuted those that were caught.
	Stale   []string `json:"stale,omitempty"`
	Refuted []string `json:"refuted,omitempty"`
	// Shared is set by CompareWith.
	Shared map[Half]Comparison `json:"shared,omitempty"`
	// Results holds the studied half only.
	Results []Result `json:"results"`
	// Sealed has a line for each counted mutant. It is for CompareWith, and JSON encodes it so that no one reads it by accident.
	Sealed []byte `json:"sealed"`
}

// Comparison is two scores on the mutants that both tried.
type Comparison struct {
	This  Rate `json:"this"`
	Other Rate `json:"other"`
}

func newScore(all []Mutant, results []Result, harmless map[string]string) *Score {
	s := &Score{Mutants: len(all)}
	for _, r := range results {
		kind := r.Outcome.Kind
		if halfOf(r.ID) == Counted {
			s.Counted.add(kind)
			s.Sealed = fmt.Appendf(s.Sealed, "%s %s\n", r.ID, kind)
			continue
		}
		r.Harmless = harmless[r.ID]
		s.Results = append(s.Results, r)
		s.Studied.add(kind)
		if r.Harmless == "" || kind != outcome.Survived {
			s.Harmful.add(kind)
		}
		if r.Harmless != "" && kind != outcome.Survived {
			s.Refuted = append(s.Refuted, r.ID)
		}
	}
	slices.SortStableFunc(s.Results, func(a, b Result) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	s.Stale = staleIDs(harmless, all)
	return s
}

// CompareWith sets Shared.
func (s *Score) CompareWith(other *Score) {
	s.Shared = map[Half]Comparison{}
	theirs := other.kinds()
	for id, ours := range s.kinds() {
		if kind, ok := theirs[id]; ok {
			c := s.Shared[halfOf(id)]
			c.This.add(ours)
			c.Other.add(kind)
			s.Shared[halfOf(id)] = c
		}
	}
}

func (s *Score) kinds() map[string]outcome.Kind {
	kinds := map[string]outcome.Kind{}
	for _, r := range s.Results {
		kinds[r.ID] = r.Outcome.Kind
	}
	for line := range strings.Lines(string(s.Sealed)) {
		id, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		kinds[id] = outcome.Kind(kind)
	}
	return kinds
}
