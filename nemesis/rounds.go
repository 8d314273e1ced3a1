package nemesis

import (
	"iter"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// Rounds yields fresh schedules without end, to be played one after another in one run. Each
// ends with its faults cured and the ISR full. Between them they keep to the class's lossy faults.
func Rounds(template *scenario.Scenario, traits cluster.Traits) iter.Seq[[]scenario.Step] {
	return func(yield func([]scenario.Step) bool) {
		e := newExplorer(template.Seed, template, traits, Own{})
		e.begin(nil, 0)
		for {
			lossy := e.Lossy
			e.begin(nil, history.Partition(e.N(template.Settings.PartitionCount())))
			e.Lossy = lossy
			_ = e.schedule() // Only a user's tactic can fail.
			e.linger()
			for _, step := range e.steps {
				if step.Do.Lasts() {
					e.add(scenario.Step{Do: scenario.Cure})
				}
			}
			e.add(scenario.Step{Do: scenario.Wait, When: Is(scenario.ISRFull), Within: Lags(200), After: Sessions(30)})
			if !yield(e.finished()) {
				return
			}
		}
	}
}
