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
	essential                // the finding, the operations that show it, and the step that decided it
)

// maxLines bounds a story's text.
const maxLines = 30

// lines words the story, leaving out the least telling moments if there are too many.
func (t *teller) lines() []string {
	var lines, ending []string
	if t.story.Settings != "" {
		lines = append(lines, t.story.Settings)
	}
	if t.story.Advice != "" {
		ending = append(ending, t.story.Advice)
	}
	moments := t.story.Moments
	room := maxLines - len(lines) - len(ending)
	var keep []int
	for i := range moments {
		m := &moments[i]
		room -= len(m.Why)
		command := m.Kind == results.MomentStep && t.weights[i] == telling
		if t.settled == 0 || i < t.settled || command || t.weights[i] == essential || m.Kind == results.MomentClient {
			keep = append(keep, i)
		}
	}
	if len(keep) > room {
		omitted := len(keep) - room + 1
		lines = append(lines, fmt.Sprintf("(%d lesser events are left out; %s shows everything)", omitted, t.either("--trace", "a trace")))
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
		label := "^ WHY:"
		for _, sentence := range m.Why {
			lines, label = append(lines, fmt.Sprintf("%17s %s", label, sentence)), ""
		}
	}
	return append(lines, ending...)
}
