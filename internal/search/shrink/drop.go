package shrink

import (
	"slices"

	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file removes steps.

// settle rewrites the schedule as it went, so that removing one step disturbs the others little.
func (k *shrinker) settle() {
	rewrites := []func(*scenario.Step, *Played){waitIfSkipped, pinTargets, timeIfCounted}
	if !k.try(rewritten(k.best, k.run, rewrites...)) {
		for _, rewrite := range rewrites {
			k.try(rewritten(k.best, k.run, rewrite))
		}
	}
}

// rewritten changes every step in the light of what became of it.
func rewritten(s *scenario.Scenario, run *Run, rewrites ...func(*scenario.Step, *Played)) *scenario.Scenario {
	return with(s, func(s *scenario.Scenario) {
		for i := range s.Steps {
			for _, rewrite := range rewrites {
				rewrite(&s.Steps[i], &run.Steps[i])
			}
		}
	})
}

// waitIfSkipped replaces a step that never fired by the time that it waited.
func waitIfSkipped(step *scenario.Step, played *Played) {
	if !played.Fired {
		*step = scenario.Step{Do: scenario.Wait, After: nemesis.Fixed(played.Waited), Optional: true, Partition: step.Partition}
	}
}

// pinTargets names the brokers that the roles turned out to be.
func pinTargets(step *scenario.Step, played *Played) {
	if played.Target == 0 || !step.Do.IsFault() || step.Target.Role.Zone() != "" {
		return
	}
	step.Target = scenario.Target{Nodes: played.Target}
	if role := step.Peer.Role; role != "" && role != scenario.RoleBrokers && role != scenario.RoleCluster && role != scenario.RoleEveryone {
		step.Peer = scenario.Target{Nodes: played.Peer}
	}
}

// dropChunks tries to do without each half of a long schedule, then each quarter, and so on.
func (k *shrinker) dropChunks() {
	const short = 12 // steps, up to which few chunks hold nothing that is needed
	if len(k.best.Steps) <= short {
		return
	}
	for size := len(k.best.Steps) / 2; size >= 4; size /= 2 {
		for end := len(k.best.Steps); end >= size; end -= size {
			k.drop(end-size, end)
		}
	}
}

// dropSteps tries to do without each step, or at least without its fault.
func (k *shrinker) dropSteps() {
	for again := true; again; {
		before := Faults(k.best)
		for i := len(k.best.Steps) - 1; i >= 0; i-- {
			k.drop(i, i+1)
		}
		again = Faults(k.best) < before
	}
}

// drop removes some steps, or failing that keeps only their waits. It moves no step before them.
func (k *shrinker) drop(from, to int) {
	if k.tryDropped(with(k.best, func(s *scenario.Scenario) { s.Steps = slices.Delete(s.Steps, from, to) })) {
		return
	}
	if !slices.ContainsFunc(k.best.Steps[from:to], func(step scenario.Step) bool { return step.Do != scenario.Wait }) {
		return
	}
	// A mark may have come of the dropped steps, so the last resort is the time that it took.
	for _, base := range []*scenario.Scenario{k.best, rewritten(k.best, k.run, timeIfMarked)} {
		if k.tryDropped(k.idled(base, from, to)) {
			return
		}
	}
}

// idled turns some steps into waits, and with them each cure that would otherwise end another fault.
func (k *shrinker) idled(base *scenario.Scenario, from, to int) *scenario.Scenario {
	return with(base, func(s *scenario.Scenario) {
		for j := len(s.Steps) - 1; j >= from; j-- {
			cured := k.curedBy(j)
			if j >= to && (len(cured) == 0 || cured[0] < from || cured[len(cured)-1] >= to) {
				continue
			}
			s.Steps[j] = idle(&s.Steps[j])
			if immediate(&s.Steps[j]) {
				s.Steps = slices.Delete(s.Steps, j, j+1)
			}
		}
	})
}

// tryDropped keeps s if it still fails, once the steps that it left with nothing to do are waits.
func (k *shrinker) tryDropped(s *scenario.Scenario) bool {
	run := k.test(s, 0)
	if run != nil && run.skipped() > k.run.skipped() && Faults(s) < Faults(k.best) {
		s = rewritten(s, run, waitIfSkipped)
	}
	return k.try(s)
}

// idle returns a step that waits as the given one does, and does nothing.
func idle(step *scenario.Step) scenario.Step {
	return scenario.Step{Do: scenario.Wait, When: step.When, After: step.After, Within: step.Within, Optional: true, Partition: step.Partition}
}

func immediate(step *scenario.Step) bool { return step.When.Is == "" && step.After.IsZero() }
