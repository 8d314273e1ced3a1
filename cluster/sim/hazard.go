package sim

import (
	"slices"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cluster/hazard"
	"github.com/ackcheck/ackcheck/scenario"
)

// hitOnce is for the hazards that hit too often for each time to be news.
func (e *Env[M]) hitOnce(fault scenario.Action) {
	if w := e.world; !slices.Contains(w.hits, fault) {
		w.hits = append(w.hits, fault)
		w.mark(hazard.Mark(fault), w.aimedAt(), history.BrokerID(e.id))
	}
}

// aimedAt is the partition that a search aims all of a run's steps at.
func (r *reporter[M]) aimedAt() history.Partition {
	if steps := r.setup.Scenario.Steps; len(steps) > 0 {
		return steps[0].Partition
	}
	return 0
}

func (e *Env[M]) hit(name string) {
	e.Mark(hazard.Mark(name), e.world.aimedAt(), history.BrokerID(e.id))
}

// crashPoint marks a write only for a step that waits for one, since they are many. A search may come back to a truncation.
func (e *Env[M]) crashPoint(mark string) {
	var told []history.Partition
	if mark == cluster.MarkTruncate && e.world.system.Hazards.CrashPoints {
		told = append(told, e.world.aimedAt())
		e.Mark(mark, told[0], history.BrokerID(e.id))
	}
	steps := e.world.setup.Scenario.Steps
	for i := range steps {
		if s := &steps[i]; (s.When.Mark == mark || s.Until.Mark == mark) && !slices.Contains(told, s.Partition) {
			told = append(told, s.Partition)
			e.Mark(mark, s.Partition, history.BrokerID(e.id))
		}
	}
	e.wroteAt = e.clock
}
