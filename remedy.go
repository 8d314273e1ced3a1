package ackcheck

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/nemesis"
	"github.com/ackcheck/ackcheck/internal/vocabulary"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// remedy is one change of settings that might prevent a failure.
type remedy struct {
	name  string
	apply func(*scenario.Scenario)
}

func setting(name, value string) remedy {
	return remedy{name + "=" + value, func(s *scenario.Scenario) {
		_ = s.Settings.Override(scenario.Setting{Name: name, Value: value}) // These are all valid.
		for i := range s.Steps {
			if name == "acks" {
				s.Steps[i].Acks = nil
			}
		}
	}}
}

// remedies lists the changes that are left to make, cheapest first.
func remedies(s *scenario.Scenario, p history.Partition) []remedy {
	var list []remedy
	offer := func(applies bool, r remedy) {
		if applies {
			list = append(list, r)
		}
	}
	config := s.Settings.Effective(p)
	topic, _ := s.Settings.Locate(p)
	lax := slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.Acks != nil && *step.Acks != history.AcksAll })
	offer(s.Settings.Bug != "" && !s.Settings.BugFixed, remedy{"the fix for " + s.Settings.Bug, func(s *scenario.Scenario) { s.Settings.BugFixed = true }})
	offer(config.Unclean, setting("unclean.leader.election.enable", "false"))
	offer(s.Settings.Acks != history.AcksAll || lax, setting("acks", "all"))
	offer(!s.Settings.ELR, remedy{"eligible.leader.replicas.version=1", func(s *scenario.Scenario) { s.Settings.ELR = true }})
	offer(config.MinISR < topic.RF, setting("min.insync.replicas", strconv.Itoa(config.MinISR+1)))
	offer(config.FlushMessages != 1, setting("flush.messages", "1"))
	return list
}

// knownFlaw names the flaw of the system that a broken promise is down to, if it
// is a known one: the one whose fix lets the very same run keep its promise.
func (r *runner) knownFlaw(run *results.Run) string {
	if len(run.Violations) == 0 || run.Scenario.Settings.Bug != "" {
		return ""
	}
	for _, flaw := range r.traits.Flaws {
		s := *run.Scenario
		s.Settings.Bug, s.Settings.BugFixed = flaw, true
		again, err := newRunner(r.ctx, r.backend, Options{Check: r.options.Check, Promise: r.options.Promise}).run(&s)
		if err == nil && again.Verdict != checker.Invalid && !slices.ContainsFunc(again.Report.Doubts, hidesLoss) {
			return flaw
		}
	}
	return ""
}

// hidesLoss spares the one doubt that a fix rightly causes, by holding back the acknowledgement of the doomed record.
func hidesLoss(doubt string) bool { return doubt != vocabulary.NothingAcknowledged }

// prevention replays a failing scenario with one setting changed, or failing that
// with more and more, and words what stopped the failure under every timing seed.
func (r *runner) prevention(run *results.Run, p history.Partition) string {
	if flaw := r.knownFlaw(run); flaw != "" {
		return "This is " + flaw + ", a known flaw in Kafka: with that fixed in the model, the same run does no harm."
	}
	replayer := newRunner(r.ctx, r.backend, Options{Check: r.options.Check})
	anomaly, failing := anomalyName(run), run.Scenario
	prevents := func(changes []remedy) bool {
		s := *failing
		s.Steps = slices.Clone(s.Steps)
		for i := range s.Steps {
			s.Steps[i].Optional = true
		}
		for _, change := range changes {
			change.apply(&s)
		}
		for range nemesis.TimingSeeds {
			if again, err := replayer.run(&s); err != nil || again.Loss != scenario.NoLoss || shows(again, anomaly) {
				return false
			}
			s.Seed++
		}
		return true
	}

	// A change that Kafka backs with a promise is better advice than one that only spoils this schedule.
	promised := func(change remedy) bool {
		s := *failing
		s.Steps = slices.Clone(s.Steps)
		change.apply(&s)
		class, lossy, classed := s.Class()
		promise := s.Settings.Promise(p, class, lossy)
		return classed && (promise.Acknowledged || promise.Committed && run.Loss != scenario.TailLoss)
	}
	all := remedies(failing, p)
	for _, backed := range []bool{true, false} {
		for i, change := range all {
			if promised(change) != backed || !prevents(all[i:i+1]) {
				continue
			}
			if backed {
				return "Prevented by " + change.name + ": with that, the same schedule does no harm."
			}
			return "Prevented by " + change.name + ", for this schedule. Others of its class can still lose records."
		}
	}
	if len(all) < 2 || !prevents(all) {
		return "No setting prevented this when the schedule was replayed."
	}
	for i := len(all) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(all), i, i+1); prevents(fewer) {
			all = fewer
		}
	}
	names := make([]string, len(all))
	for i, change := range all {
		names[i] = change.name
	}
	return "No one setting prevents it. Together, " + strings.Join(names, " and ") + " do."
}
