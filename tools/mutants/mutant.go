package mutants

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Half says whether a mutant's fate may be looked at.
type Half string

// The halves. Tuning the search to the studied half says nothing unless the counted half follows.
const (
	Studied Half = "studied"
	Counted Half = "counted"
)

// Mutant is one change to the code.
type Mutant struct {
	ID       string `json:"id"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	Operator string `json:"operator"`
	// Text is the source that changes, and Within the condition that it is part of or stands under, if that tells it apart.
	Text   string `json:"text"`
	Within string `json:"within,omitempty"`

	site site
}

func (m Mutant) String() string {
	change := fmt.Sprintf("%s `%s`", m.Operator, m.Text)
	if m.Within != "" {
		change += fmt.Sprintf(" at `%s`", m.Within)
	}
	return fmt.Sprintf("%s  %s:%d %s: %s", m.ID, m.File, m.Line, m.Function, change)
}

// identify gives each mutant its id. Those that read the same within a function are told apart by their order.
func identify(all []Mutant) {
	seen := map[string]int{}
	for i := range all {
		m := &all[i]
		key := strings.Join([]string{path.Base(m.File), m.Function, m.Operator, m.Text, m.Within}, "\n")
		sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%d", key, seen[key]))
		m.ID = fmt.Sprintf("%x", sum[:5])
		seen[key]++
	}
}

func halfOf(id string) Half {
	if sha256.Sum256([]byte("half " + id))[0]&1 == 0 {
		return Studied
	}
	return Counted
}

// sample returns the n mutants with the lowest ids, so that two commits take nearly the same.
func sample(all []Mutant, n int) []Mutant {
	sorted := slices.SortedFunc(slices.Values(all), func(a, b Mutant) int { return strings.Compare(a.ID, b.ID) })
	return sorted[:min(n, len(sorted))]
}
