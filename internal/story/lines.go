package story

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/results"
)

// weight says which moments go first when a story is too long.
type weight int

const (
	background weight = iota // such as a change of the ISR
	turn                     // a cure, or a change of leader
	cause                    // a fault
	telling                  // what clients and operators did, and the record's copies
	essential                // the finding
)

// lines words the moments, leaving out the least telling ones if there are too many.
func (t *teller) lines(most int) []string {
	moments := t.story.Moments
	var keep []int
	for i, m := range moments {
		command := m.Kind == results.MomentStep && t.weights[i] == telling
		if t.settled == 0 || i < t.settled || command || m.Kind == results.MomentFinding || m.Kind == results.MomentClient {
			keep = append(keep, i)
		}
	}
	var lines []string
	if len(keep) > most {
		omitted := len(keep) - most + 1
		lines = append(lines, fmt.Sprintf("(%d lesser events are left out; --trace shows everything)", omitted))
		slices.SortStableFunc(keep, func(a, b int) int { return cmp.Compare(t.weights[a], t.weights[b]) })
		keep = keep[omitted:]
		slices.Sort(keep)
	}
	for _, i := range keep {
		m := &moments[i]
		indent := "  "
		if m.Kind == results.MomentFault || m.Kind == results.MomentCure || m.Kind == results.MomentFinding {
			indent = ""
		}
		lines = append(lines, fmt.Sprintf("%6.1fs  %s%s", float64(m.Millis)/1000, indent, m.Text))
	}
	return lines
}
