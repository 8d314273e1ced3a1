package shrink

import (
	"slices"

	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file makes one step of two.

// foldWaits makes each wait a part of the step after it.
func (k *shrinker) foldWaits() {
	for i := len(k.best.Steps) - 2; i >= 0; i-- {
		if s := folded(k.best, i); s != nil && k.run.Steps[i].Fired {
			k.try(s)
		}
	}
}

// folded returns nil unless step i is a wait, and the next has no condition of its own.
func folded(s *scenario.Scenario, i int) *scenario.Scenario {
	wait, next := s.Steps[i], s.Steps[i+1]
	if wait.Do != scenario.Wait || next.When.Is != "" || wait.Partition != next.Partition {
		return nil
	}
	next.When, next.Within = wait.When, wait.Within
	if next.After.IsZero() {
		next.After = wait.After
	} else if !wait.After.IsZero() {
		next.After = nemesis.Fixed(wait.After.Under(&s.Settings.Config) + next.After.Under(&s.Settings.Config))
	}
	return with(s, func(s *scenario.Scenario) { s.Steps = slices.Replace(s.Steps, i, i+2, next) })
}

// curedBy lists the faults that step j ended, if it is a cure.
func (k *shrinker) curedBy(j int) []int {
	if k.best.Steps[j].Do != scenario.Cure || !k.run.Steps[j].Fired {
		return nil
	}
	var faults []int
	for i, played := range k.run.Steps[:j] {
		if played.Lasted > 0 && played.At+played.Lasted == k.run.Steps[j].At {
			faults = append(faults, i)
		}
	}
	return faults
}

// foldCures lets a fault say how long it lasts, where that saves the step which cured it.
func (k *shrinker) foldCures() {
	for j := len(k.best.Steps) - 1; j > 0; j-- {
		cured := k.curedBy(j)
		if len(cured) != 1 {
			continue
		}
		i, cure := cured[0], k.best.Steps[j]
		s := with(k.best, func(s *scenario.Scenario) {
			fault := &s.Steps[i]
			fault.Until, fault.For = cure.When, cure.After
			if i < j-1 && cure.When.Is == "" {
				fault.For = nemesis.Fixed(tidy(k.run.Steps[i].Lasted))
			}
			s.Steps[j] = idle(&cure)
		})
		if s.Steps[i].Until.Is == "" && s.Steps[i].For.IsZero() {
			continue
		}
		if k.try(with(s, func(s *scenario.Scenario) { s.Steps = slices.Delete(s.Steps, j, j+1) })) || j == len(s.Steps)-1 {
			continue
		}
		if s = folded(s, j); s != nil {
			k.try(s)
		}
	}
}
