package shrink

import (
	"time"

	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file replaces marks, which only the model has, by what real brokers show.

// unmark gives each step that waits for a mark a condition that does as well, or else the time that it waited.
func (k *shrinker) unmark() {
	for i := range k.best.Steps {
		if k.best.Steps[i].When.Is == scenario.Acked { // It needs a workload.
			k.try(retriggered(k.best, i, scenario.Condition{}, 0))
		}
		if k.best.Steps[i].When.Is == scenario.Marked {
			k.unmarkTrigger(i)
		}
		if k.best.Steps[i].Until.Is == scenario.Marked {
			k.try(with(k.best, func(s *scenario.Scenario) { timeCure(&s.Steps[i], &k.run.Steps[i]) }))
		}
	}
	k.try(rewritten(k.best, k.run, pinTargets))
	k.foldWaits()
}

func (k *shrinker) unmarkTrigger(i int) {
	// Later marks are counted from this step, and may not survive its moving.
	bases := []*scenario.Scenario{k.best, rewritten(k.best, k.run, timeIfMarked)}
	if k.try(retriggered(k.best, i, scenario.Condition{}, 0)) || k.anchor(i) {
		return
	}
	for _, state := range []scenario.State{scenario.ISRSettled, scenario.LeaderKnows} {
		if k.try(retriggered(k.best, i, nemesis.Is(state), 0)) {
			return
		}
	}
	// A mark comes in the middle of an instant, so the same time may be just too soon or too late.
	waited := k.run.Steps[i].Waited
	for _, base := range bases {
		for _, after := range []time.Duration{tidy(waited), waited, waited + time.Microsecond, max(0, waited-time.Microsecond)} {
			if k.try(retriggered(base, i, scenario.Condition{}, after)) {
				return
			}
		}
	}
}

// anchor makes step i wait for one of the last changes that came before it, and reports whether it could.
func (k *shrinker) anchor(i int) bool {
	cues := k.run.cues(i, k.best.Steps[i].Partition)
	for _, c := range cues[:min(len(cues), 3)] {
		for _, after := range []time.Duration{c.lead.Truncate(time.Second) + time.Second, tidy(c.lead), c.lead} {
			if k.try(retriggered(k.best, i, c.when, after)) {
				return true
			}
		}
	}
	return false
}

func retriggered(s *scenario.Scenario, i int, when scenario.Condition, after time.Duration) *scenario.Scenario {
	return with(s, func(s *scenario.Scenario) { retrigger(&s.Steps[i], when, after) })
}

func retrigger(step *scenario.Step, when scenario.Condition, after time.Duration) {
	step.When, step.After, step.Within = when, nemesis.Fixed(after), scenario.Span{}
}

// timeIfMarked replaces a step's marks by the times at which they came.
func timeIfMarked(step *scenario.Step, played *Played) {
	if step.When.Is == scenario.Marked {
		retrigger(step, scenario.Condition{}, played.Waited)
	}
	if step.Until.Is == scenario.Marked {
		timeCure(step, played)
	}
}

// timeIfCounted does so for a mark that lets some pass, since almost any edit changes how many there are.
func timeIfCounted(step *scenario.Step, played *Played) {
	if step.When.Skip > 0 || step.Until.Skip > 0 {
		timeIfMarked(step, played)
	}
}

func timeCure(step *scenario.Step, played *Played) {
	step.Until, step.For = scenario.Condition{}, nemesis.Fixed(played.Lasted)
}

// tidy rounds a time to one that a person would write.
func tidy(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}
