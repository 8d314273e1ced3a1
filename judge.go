package ackcheck

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/vocabulary"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// judge checks the history, and only then holds what was found against the promise.
func (r *runner) judge() {
	run := &r.result
	run.Report = r.checker.Check(&r.history, r.options.Check)
	run.Doubts = append(run.Doubts, run.Report.Doubts...)
	switch {
	case run.Report.LostCommitted > 0:
		run.Loss = scenario.CommittedLoss
	case run.Report.Lost > 0:
		run.Loss = scenario.TailLoss
	default:
		run.Loss = scenario.NoLoss
	}

	class, lossy, classed := r.scenario.Class()
	if run.BeyondClass = class.Budgeted() && r.unclean > lossy; run.BeyondClass {
		class, classed = scenario.Outage, classed && class == scenario.Power // No class holds a wipe and a kill.
	}
	for _, a := range run.Report.Anomalies {
		var promise scenario.Promise
		if r.options.Promise != nil {
			promise = *r.options.Promise
		} else if classed {
			promise = r.kafkaPromise(a.Partition, class, lossy)
		}
		if r.breaks(promise, &a) {
			run.Violations = append(run.Violations, a)
		}
	}

	switch {
	case len(run.Violations) > 0 || run.Crash != "":
		run.Verdict = checker.Invalid
	case len(run.Doubts) > 0 && run.Loss == scenario.NoLoss && !shows(run, string(checker.VanishedRead)):
		run.Verdict = checker.Inconclusive
	default:
		run.Verdict = checker.Valid
	}
	r.expectRun()
	r.count()
}

// kafkaPromise is what holds under every configuration that the partition had during the run.
func (r *runner) kafkaPromise(p history.Partition, class scenario.FaultClass, lossy int) scenario.Promise {
	settings := r.scenario.Settings
	promise := settings.Promise(p, class, lossy)
	for i := range r.scenario.Steps {
		step := &r.scenario.Steps[i]
		if step.Do == scenario.Elect && step.Partition == p {
			return scenario.Promise{}
		}
		if step.Do == scenario.Set {
			settings.Topics = slices.Clone(settings.Topics)
			topic, _ := settings.Locate(step.Partition)
			topic.Overrides = append(slices.Clip(topic.Overrides), step.Setting)
			if !settings.Promise(p, class, lossy).Committed {
				return scenario.Promise{}
			}
		}
	}
	return promise
}

func (r *runner) breaks(promise scenario.Promise, a *checker.Anomaly) bool {
	var send *history.Op
	for _, i := range []int{a.Op, a.Against} {
		if i >= 0 && send == nil && r.history.Ops[i].Kind == history.Send {
			send = &r.history.Ops[i]
		}
	}
	switch a.Kind {
	case checker.PhantomRead, checker.AbortedRead, checker.NoRecovery:
		return true
	case checker.LostWrite:
		return a.Committed && promise.Committed || promise.Acknowledged && (send == nil || send.Acks == r.scenario.Settings.Acks)
	case checker.Duplicate, checker.NonmonotonicSend:
		if send == nil {
			send = r.sendOf(a.Value)
		}
		// Kafka does not deduplicate across producer epochs, and says so.
		return promise.Idempotent && (send == nil || send.Acks == history.AcksAll && !slices.Contains(r.renumbered, send.Client))
	default:
		return promise.Committed
	}
}

func (r *runner) sendOf(v history.Value) *history.Op {
	for i := range r.history.Ops {
		if op := &r.history.Ops[i]; op.Kind == history.Send && op.Value == v {
			return op
		}
	}
	return nil
}

func (r *runner) expectRun() {
	want, run := &r.scenario.Expect, &r.result
	unmet := func(text string) { run.Unmet = append(run.Unmet, r.scenario.File+": expected "+text) }
	if want.Loss != "" && want.Loss != run.Loss {
		unmet(fmt.Sprintf("loss %s, got %s", want.Loss, run.Loss))
	}
	if want.Anomaly != "" && !shows(run, want.Anomaly) {
		unmet("the anomaly " + want.Anomaly + ", got none of that kind")
	}
	// An expected failure excuses only itself.
	switch expectsLoss := want.Loss != "" || len(want.Lost) > 0 || want.Anomaly == string(checker.LostWrite); {
	case !want.Failure():
	case run.Crash != "" && want.Anomaly != vocabulary.Crash:
		unmet("no crash, got one")
	case run.Loss != scenario.NoLoss && !expectsLoss:
		unmet("no loss, got " + string(run.Loss))
	case len(run.Violations) > 0 && want.Anomaly == "" && run.Loss != scenario.CommittedLoss:
		unmet("no broken promise, got " + string(run.Violations[0].Kind))
	}
	for i := range r.scenario.Steps {
		step := &r.scenario.Steps[i]
		if !run.Steps[i].Fired && step.Do == scenario.Send && (slices.Contains(want.Kept, step.Record) || slices.Contains(want.Lost, step.Record)) {
			unmet(step.Record + " to be sent, but its step never ran")
		}
	}
	for _, n := range r.named {
		name, op := r.scenario.Steps[n.step].Record, &r.history.Ops[n.op]
		switch lost := slices.Contains(want.Lost, name); {
		case lost && op.Outcome != history.OK:
			unmet(name + " to be lost, but it was never acknowledged")
		case lost && !r.absent(op):
			unmet(name + " to be lost, but it was kept")
		case slices.Contains(want.Kept, name) && r.absent(op):
			unmet(name + " to be kept, but it is absent from a final read")
		case !lost && len(want.Lost) > 0 && op.Outcome == history.OK && r.absent(op):
			unmet(fmt.Sprintf("only %v to be lost, but so was %s", want.Lost, name))
		}
	}
}

func (r *runner) absent(send *history.Op) bool {
	return slices.ContainsFunc(r.history.Ops, func(op history.Op) bool {
		return op.Kind == history.FinalRead && op.Outcome == history.OK && op.Partition == send.Partition && !holds(op.Records, send.Value)
	})
}

func shows(run *results.Run, anomaly string) bool {
	return run.Report.Counts[checker.Kind(anomaly)] > 0 || anomaly == vocabulary.Crash && run.Crash != ""
}

func (r *runner) count() {
	c, run := &r.counts, &r.result
	tally := func(n *int, is bool) {
		if is {
			*n++
		}
	}
	c.Runs++
	c.FaultsFired += run.Faults
	c.RecordsAcknowledged += run.Report.Acknowledged
	c.StaleReads += run.Report.StaleReads
	tally(&c.Violations, run.Verdict == checker.Invalid)
	if run.BeyondClass {
		c.RunsBeyondClass++
		return
	}
	tally(&c.RunsInconclusive, run.Verdict == checker.Inconclusive)
	c.RecordsLost += run.Report.Lost
	c.Duplicates += run.Report.Counts[checker.Duplicate]
	tally(&c.RunsLosingAcked, run.Loss != scenario.NoLoss)
	tally(&c.RunsLosingCommitted, run.Loss == scenario.CommittedLoss)
	tally(&c.RunsLosingReads, run.Report.Counts[checker.VanishedRead] > 0)
	tally(&c.RunsNotLinearizable, run.Report.Counts[checker.NotLinearizable] > 0)
}
