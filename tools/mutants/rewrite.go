package mutants

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const togglePath = "github.com/ackcheck/ackcheck/tools/mutants/toggle"

// site says how to put a mutant's switch into its file. No edit adds a line, so stack traces stay true.
type site struct {
	from, to int
	// order is lower for a site that encloses another.
	order int
	// before has # for the switch's number.
	before, after string
	inside        replacement
}

type replacement struct {
	at, length int
	with       string
}

// rewrite returns the files that the mutants change, by name. Mutant i gets switch i+1.
func (s *source) rewrite(chosen []Mutant) map[string][]byte {
	// At one offset, sites close from the inside out, and then open from the outside in.
	type edit struct {
		replacement
		rank int
	}
	edits := map[string][]edit{}
	for i, m := range chosen {
		at := m.site
		before := strings.Replace(at.before, "#", strconv.Itoa(i+1), 1)
		edits[m.File] = append(edits[m.File],
			edit{replacement{at: at.from, with: before}, at.order},
			edit{replacement{at: at.to, with: at.after}, -1 - at.order},
		)
		if at.inside.length > 0 {
			edits[m.File] = append(edits[m.File], edit{at.inside, 0})
		}
	}
	rewritten := map[string][]byte{}
	for name, list := range edits {
		list = append(list, edit{replacement{at: s.importsAt[name], with: "; import " + strconv.Quote(togglePath)}, 0})
		slices.SortFunc(list, func(a, b edit) int {
			return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.length, b.length), cmp.Compare(a.rank, b.rank))
		})
		original := s.texts[name]
		var out []byte
		done := 0
		for _, e := range list {
			out = append(out, original[done:e.at]...)
			out = append(out, e.with...)
			done = e.at + e.length
		}
		rewritten[name] = append(out, original[done:]...)
	}
	return rewritten
}
