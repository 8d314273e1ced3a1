package ackcheck

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/nemesis"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file carries out the nemesis's moves, and holds steps to their expectations.

// namedSend is a send step's operation.
type namedSend struct{ step, op int }

func (r *runner) acksOf(step *scenario.Step) history.Acks {
	if step.Acks != nil {
		return *step.Acks
	}
	return r.scenario.Settings.Acks
}

func (r *runner) perform(m nemesis.Move) {
	if r.err != nil {
		return
	}
	if !r.traits.Controller && m.Action.Peer != scenario.Controller {
		m.Action.Peer &^= scenario.Controller // A story must not name one that is not there.
	}
	step, outcome := &r.scenario.Steps[m.Step], &r.result.Steps[m.Step]
	switch {
	case m.Skipped:
		r.counts.StepsSkipped++
		outcome.Skipped, outcome.At = true, r.cluster.Now()
		if required(step) {
			r.result.Doubts = append(r.result.Doubts, r.at(step)+"its trigger or its target never came")
			r.diary.note(r, results.MomentStep, "skipped, as it never became possible: "+step.String())
		}
		return
	case m.Cure:
		r.noteFault(&m)
		r.err = r.cluster.Cure(m.Action)
		return
	}
	outcome.Fired, outcome.At = true, r.cluster.Now()
	switch step.Do {
	case scenario.Send:
		r.sendStep(m.Step)
	case scenario.Read:
		r.readStep(m.Step)
	case scenario.Wait, scenario.Cure:
		r.expectView(step)
	default:
		if step.Do.IsFault() {
			r.result.Faults++
			outcome.Target, outcome.Peer = outcome.Target|m.Action.Target, m.Action.Peer
			outcome.InISR = r.cluster.Partition(step.Partition).ISR&outcome.Target != 0
			if step.Do.IsLossy() {
				r.unreported |= m.Action.Target
			}
		}
		r.noteFault(&m)
		if err := r.cluster.Apply(m.Action); err != nil {
			r.err = fmt.Errorf("%s%w", r.at(step), err)
		}
		for by := r.cluster.Now() + time.Second + r.traits.Patience/30; !step.Expect.IsZero() && r.err == nil && r.cluster.Now() < by; {
			r.next(by) // A command takes a moment to reach the controller.
		}
		r.expectView(step)
	}
	if !step.Do.IsFault() {
		r.nemesis.Proceed()
	}
}

// noteLateJoiners finds the brokers that lost data, and then joined the ISR before the controller could know.
func (r *runner) noteLateJoiners(p history.Partition) {
	state := r.cluster.Partition(p)
	trusted := state.ISR & r.unreported &^ state.Fenced
	for i := 0; trusted != 0 && i < len(r.result.Steps); i++ {
		if s, step := &r.result.Steps[i], &r.scenario.Steps[i]; s.Target&trusted != 0 && step.Do.IsLossy() && step.Partition == p {
			s.InISR = true
		}
	}
}

func (r *runner) noteFault(m *nemesis.Move) {
	note := string(m.Action.Do)
	if r.options.Story || r.options.Trace != nil {
		note = describeMove(m) // A search has no time for words.
		if r.options.Trace != nil {
			r.options.Trace(r.cluster.Now(), "== "+note)
		}
		r.diary.move(r, m, note)
	}
	if m.Action.Do.IsFault() {
		r.record(history.Op{Kind: history.Fault, Outcome: history.OK, Offset: history.NoOffset, Epoch: history.NoEpoch, Note: note})
	}
}

func (r *runner) sendStep(index int) {
	step := &r.scenario.Steps[index]
	op := r.submit(cluster.Request{Kind: history.Send, Client: r.producerFor(r.acksOf(step)), Partition: step.Partition})
	r.named = append(r.named, namedSend{index, op})
	if !step.NoWait {
		r.awaitOutcome(op)
	}
}

// readStep tries for as long as a request may take, since the consumer's metadata may be old.
func (r *runner) readStep(index int) {
	deadline := r.cluster.Now() + r.scenario.Settings.RequestTimeout
	for r.err == nil {
		op := r.submit(cluster.Request{Kind: history.Poll, Client: r.reader, Partition: r.scenario.Steps[index].Partition, Rewind: true})
		if r.awaitOutcome(op).Outcome == history.OK || r.cluster.Now() >= deadline {
			r.stepEnded(index, op)
			return
		}
		r.sleep(500 * time.Millisecond)
	}
}

// stepEnded takes in the outcome of a send or a read step.
func (r *runner) stepEnded(index, op int) {
	step := &r.scenario.Steps[index]
	r.result.Steps[index].Outcome = r.history.Ops[op].Outcome
	r.diary.scripted(r, op)
	r.expectOutcome(step, &r.history.Ops[op])
	r.expectView(step)
}

func (r *runner) expectOutcome(step *scenario.Step, op *history.Op) {
	want := &step.Expect
	if want.Outcome != nil && *want.Outcome != op.Outcome {
		r.unmet(step, "the outcome", want.Outcome.String(), describeOutcome(op))
	}
	if want.Error != "" && want.Error != op.Note {
		r.unmet(step, "the error", want.Error, describeOutcome(op))
	}
	if want.Records != nil {
		if got := r.recordNames(op.Records); op.Outcome != history.OK {
			r.unmet(step, "the records", fmt.Sprint(want.Records), describeOutcome(op))
		} else if !slices.Equal(got, want.Records) {
			r.unmet(step, "the records", fmt.Sprint(want.Records), fmt.Sprint(got))
		}
	}
}

func (r *runner) expectView(step *scenario.Step) {
	state := r.cluster.Partition(step.Partition)
	expect := func(what string, want *scenario.Nodes, got scenario.Nodes) {
		if want != nil && *want != got {
			r.unmet(step, what, want.String(), got.String())
		}
	}
	expect("the leader", step.Expect.Leader, scenario.Brokers(state.Leader))
	expect("the ISR", step.Expect.ISR, state.ISR)
	expect("the ELR", step.Expect.ELR, state.ELR)
}

func (r *runner) unmet(step *scenario.Step, what, want, got string) {
	r.result.Unmet = append(r.result.Unmet, fmt.Sprintf("%sexpected %s %s, got %s", r.at(step), what, want, got))
}

// at begins a message about a step.
func (r *runner) at(step *scenario.Step) string {
	if step.Line == 0 {
		return fmt.Sprintf("step {%s}: ", step)
	}
	return fmt.Sprintf("%s:%d: ", r.scenario.File, step.Line)
}

// recordName is the name that a send step gave a record, or else its number.
func (r *runner) recordName(v history.Value) string {
	for _, n := range r.named {
		if op := &r.history.Ops[n.op]; op.Value == v {
			return r.scenario.Steps[n.step].Record
		}
	}
	return "#" + strconv.FormatInt(int64(v), 10)
}

func (r *runner) recordNames(records []history.Record) []string {
	names := make([]string, len(records))
	for i, record := range records {
		names[i] = r.recordName(record.Value)
	}
	return names
}

func (r *runner) sleep(d time.Duration) {
	r.await(r.cluster.Now()+d, func() bool { return false })
}

// required reports whether skipping a step leaves the run proving less than it
// claims. An expectation that was never looked at has not been met.
func required(step *scenario.Step) bool { return !step.Optional || !step.Expect.IsZero() }
