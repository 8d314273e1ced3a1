// Package shrink makes a failing scenario as small, plain and robust as it can be while it still fails.
package shrink

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/internal/draw"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Test runs a scenario, with every restart slowed by startDelay. It returns what
// became of each step if the run shows the failure being shrunk, and false otherwise.
type Test func(s *scenario.Scenario, startDelay time.Duration) ([]results.StepOutcome, bool)

// shrinker keeps the smallest scenario that is known to fail. Every pass is a
// finite walk over edits, so its cost does not depend on any clock.
type shrinker struct {
	test   Test
	best   *scenario.Scenario
	played []results.StepOutcome
	// needed is how many timing seeds an edit must fail under to be kept.
	needed int
	// forBrokers says that the result is meant to replay on real brokers.
	forBrokers bool
}

// Reduce removes every step that a failing scenario can do without. It is the
// cheap half of shrinking, for choosing among several failures.
func Reduce(s *scenario.Scenario, test Test) *scenario.Scenario {
	k := &shrinker{test: test, best: s, needed: 1}
	if !k.try(s) {
		return s
	}
	k.dropSkipped()
	k.dropSteps()
	k.pinTargets()
	k.dropSteps()
	return k.best
}

// Polish gives a reduced scenario the fewest records and the plainest faults and
// timings, preferring portable triggers and robustness. It also returns the
// number of timing seeds under which the result fails.
func Polish(s *scenario.Scenario, test Test, forBrokers bool) (*scenario.Scenario, int) {
	k := &shrinker{test: test, best: s, needed: 1, forBrokers: forBrokers}
	if !k.try(s) {
		return s, 0
	}
	k.foldWaits()
	k.edit(plainerFaults)
	k.edit(portableTriggers)
	k.fewerRecords()
	k.dropSteps()
	k.needed = k.harden()
	k.fewerRecords()
	k.edit(plainerTimings)
	k.dropSteps()
	k.foldWaits()
	k.try(with(k.best, func(s *scenario.Scenario) {
		for i := range s.Steps {
			s.Steps[i].Optional = !k.played[i].Fired
		}
	}))
	return k.best, k.timings()
}

// with returns a changed copy.
func with(s *scenario.Scenario, change func(*scenario.Scenario)) *scenario.Scenario {
	changed := *s
	changed.Steps = slices.Clone(s.Steps)
	change(&changed)
	return &changed
}

func (k *shrinker) try(s *scenario.Scenario) bool {
	played, ok := k.acceptable(s)
	if !ok || k.needed > 1 && k.otherTimings(s, k.needed-1) < k.needed-1 {
		return false
	}
	k.best, k.played = s, played
	return true
}

// acceptable reports whether s fails under its own seed, with no more skipped steps than
// the best has. A step that waits in vain is a delay in disguise, and makes a misleading story.
func (k *shrinker) acceptable(s *scenario.Scenario) ([]results.StepOutcome, bool) {
	played, fails := k.test(s, 0)
	return played, fails && (k.played == nil || skipped(played) <= skipped(k.played))
}

func skipped(played []results.StepOutcome) int {
	n := 0
	for _, p := range played {
		if !p.Fired {
			n++
		}
	}
	return n
}

// dropSkipped replaces each step that never fired by the time that it waited.
func (k *shrinker) dropSkipped() {
	k.try(with(k.best, func(s *scenario.Scenario) {
		for i := 1; i < len(s.Steps); i++ {
			if !k.played[i].Fired {
				s.Steps[i] = scenario.Step{Do: scenario.Wait, After: draw.Fixed(k.played[i].At - k.played[i-1].At), Optional: true, Partition: s.Steps[i].Partition}
			}
		}
	}))
}

// dropSteps tries to do without each step, or at least without its fault.
func (k *shrinker) dropSteps() {
	for again := true; again; {
		again = false
		for i := len(k.best.Steps) - 1; i >= 0; i-- {
			step := k.best.Steps[i]
			switch {
			case k.try(with(k.best, func(s *scenario.Scenario) { s.Steps = slices.Delete(s.Steps, i, i+1) })):
			case step.Do.IsFault() && (step.When.Is != "" || !step.After.IsZero()) && k.try(with(k.best, func(s *scenario.Scenario) {
				s.Steps[i] = scenario.Step{Do: scenario.Wait, When: step.When, After: step.After, Within: step.Within, Optional: true, Partition: step.Partition}
			})):
			default:
				continue
			}
			again = again || step.Do.IsFault()
		}
	}
}

// pinTargets names the brokers that the roles turned out to be, so that removing
// one step no longer changes whom the others hit.
func (k *shrinker) pinTargets() {
	k.try(with(k.best, func(s *scenario.Scenario) {
		for i, played := range k.played {
			if step := &s.Steps[i]; played.Target != 0 {
				step.Target = scenario.Target{Nodes: played.Target}
				if role := step.Peer.Role; role != "" && role != scenario.RoleBrokers && role != scenario.RoleCluster && role != scenario.RoleEveryone {
					step.Peer = scenario.Target{Nodes: played.Peer}
				}
			}
		}
	}))
}

// foldWaits makes a wait the trigger of the step after it, where that has none.
func (k *shrinker) foldWaits() {
	for i := len(k.best.Steps) - 2; i >= 0; i-- {
		wait, next := k.best.Steps[i], k.best.Steps[i+1]
		if wait.Do == scenario.Wait && k.played[i].Fired && next.When.Is == "" && next.After.IsZero() && wait.Partition == next.Partition {
			k.try(with(k.best, func(s *scenario.Scenario) {
				next.When, next.After, next.Within = wait.When, wait.After, wait.Within
				s.Steps = slices.Replace(s.Steps, i, i+2, next)
			}))
		}
	}
}

// edit keeps every change to a step that still fails. An edit that does not apply changes nothing.
func (k *shrinker) edit(edits []func(*scenario.Step)) {
	for i := range k.best.Steps {
		for _, edit := range edits {
			if s := edited(k.best, i, edit); s != nil {
				k.try(s)
			}
		}
	}
}

func edited(s *scenario.Scenario, i int, edit func(*scenario.Step)) *scenario.Scenario {
	was, step := &s.Steps[i], s.Steps[i]
	edit(&step)
	if step.Do == was.Do && step.When == was.When && step.After == was.After && step.Within == was.Within &&
		step.Until == was.Until && step.For == was.For && step.Peer == was.Peer && step.Direction == was.Direction &&
		step.Traffic == was.Traffic && step.KeepPercent == was.KeepPercent && step.NoWait == was.NoWait {
		return nil
	}
	return with(s, func(s *scenario.Scenario) { s.Steps[i] = step })
}

// fewerRecords puts one scripted send in place of the workload, wherever that
// does the job, or else thins the workload out.
func (k *shrinker) fewerRecords() {
	if k.best.Workload == (scenario.Workload{}) {
		return
	}
	silent := with(k.best, func(s *scenario.Scenario) { s.Workload = scenario.Workload{} })
	for _, s := range withOneSend(silent) {
		if k.try(s) {
			return
		}
	}
	for _, thin := range []func(*scenario.Workload){
		func(w *scenario.Workload) { w.Consumers = 0 },
		func(w *scenario.Workload) { w.ColdStart, w.Keyed = false, false },
		func(w *scenario.Workload) { w.Producers = min(w.Producers, 1) },
		func(w *scenario.Workload) { w.RecordBytes = 0 },
		func(w *scenario.Workload) { w.Shape, w.Interval = scenario.Steady, 500*time.Millisecond },
	} {
		if s := with(k.best, func(s *scenario.Scenario) { thin(&s.Workload) }); s.Workload != k.best.Workload {
			k.try(s)
		}
	}
}

// withOneSend returns the scenario with a send at each place where it might be the one that is lost.
func withOneSend(s *scenario.Scenario) []*scenario.Scenario {
	var variants []*scenario.Scenario
	for _, noWait := range []bool{false, true} {
		for i := range len(s.Steps) + 1 {
			for _, late := range []bool{true, false} {
				if late && (i == len(s.Steps) || s.Steps[i].When.Is == "" && s.Steps[i].After.IsZero()) {
					continue
				}
				variants = append(variants, with(s, func(s *scenario.Scenario) { insertSend(s, i, late, noWait) }))
			}
		}
	}
	return variants
}

// insertSend puts a send before step i. A late one takes over that step's trigger.
func insertSend(s *scenario.Scenario, i int, late, noWait bool) {
	send := scenario.Step{Do: scenario.Send, Record: "x", NoWait: noWait, Optional: true}
	if len(s.Steps) > 0 {
		send.Partition = s.Steps[0].Partition
	}
	for j := range s.Steps {
		if step := &s.Steps[j]; step.When.Is == scenario.Acked {
			step.When, step.Within = scenario.Condition{}, scenario.Span{}
		}
	}
	if i < len(s.Steps) {
		next := &s.Steps[i]
		if late {
			send.When, send.After, send.Within = next.When, next.After, next.Within
			next.When, next.After, next.Within = scenario.Condition{}, scenario.Span{}, scenario.Span{}
		}
		if next.When.Is == "" && next.After.IsZero() {
			next.After = draw.Fixed(time.Second) // time for the record to spread
		}
	}
	s.Steps = slices.Insert(s.Steps, i, send)
}

// Faults counts a scenario's steps that are faults.
func Faults(s *scenario.Scenario) int {
	n := 0
	for i := range s.Steps {
		if s.Steps[i].Do.IsFault() {
			n++
		}
	}
	return n
}
