package play

import (
	"fmt"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file carries out the player's moves, and notes what each step found.

func (d *Driver) acksOf(step *scenario.Step) history.Acks {
	if step.Acks != nil {
		return *step.Acks
	}
	return d.scenario.Settings.Acks
}

func (d *Driver) perform(m move) {
	if d.err != nil {
		return
	}
	if !d.traits.Controller && m.Action.Peer != scenario.Controller {
		m.Action.Peer &^= scenario.Controller // A story must not name one that is not there.
	}
	step, outcome := &d.scenario.Steps[m.Step], &d.facts.Steps[m.Step]
	switch {
	case m.Skipped:
		outcome.Skipped, outcome.At = true, d.cluster.Now()
		d.note(Entry{Kind: Skipped, Partition: EveryPartition, Index: m.Step})
		return
	case m.Cure:
		d.noteCure(&m)
		d.err = d.cluster.Cure(m.Action)
		d.awaitEffect()
		return
	}
	if step.Do == scenario.Roll && m.Action.Do != scenario.Roll {
		d.apply(&m)
		return
	}
	outcome.Fired, outcome.At = true, d.cluster.Now()
	switch step.Do {
	case scenario.Send:
		d.sendStep(m.Step)
	case scenario.Read, scenario.Poll:
		d.readStep(m.Step)
	case scenario.Wait, scenario.Cure:
		d.look(m.Step)
	case scenario.Roll:
		d.rollStep(m.Step)
	case scenario.DeleteRecords:
		d.deleteRecordsStep(m.Step)
	case scenario.Set, scenario.Elect, scenario.Reassign, scenario.CancelReassignment, scenario.DeleteTopic:
		d.commandStep(&m)
	default:
		d.apply(&m)
		d.settleAndLook(m.Step)
	}
	if !step.Do.IsFault() {
		d.player.proceed()
	}
}

// apply starts a fault.
func (d *Driver) apply(m *move) {
	d.noteFault(m)
	noted := len(d.facts.History.Ops) - 1
	if err := d.cluster.Apply(m.Action); err != nil {
		d.err = fmt.Errorf("%s%w", At(d.scenario, &d.scenario.Steps[m.Step]), err)
	}
	if d.awaitEffect(); d.err != nil && d.player.guard != nil {
		d.op(noted).Note = "not seen to take effect: " + d.op(noted).Note
	}
}

// awaitEffect holds the schedule and keeps the traffic going, so that a slow fault still meets records in flight.
func (d *Driver) awaitEffect() {
	for d.err == nil && d.player.guard != nil && d.player.guard.Busy() {
		if now := d.cluster.Now(); d.traffic.Due() <= now {
			d.request(now)
		} else {
			d.next(min(now+10*time.Millisecond, d.traffic.Due()))
		}
	}
}

// settleAndLook gives what a step did a moment to reach the controller, if it expects anything.
func (d *Driver) settleAndLook(index int) {
	by := d.cluster.Now() + time.Second + d.traits.Patience/30
	for !d.scenario.Steps[index].Expect.IsZero() && d.err == nil && d.cluster.Now() < by {
		d.next(by)
	}
	d.look(index)
}

func (d *Driver) rollStep(index int) {
	d.noteCommand(index)
	if !d.scenario.Steps[index].NoWait {
		d.await(d.cluster.Now()+scenario.MaxSpan, func() bool { return !d.player.rolling() })
	}
	d.look(index)
}

func (d *Driver) noteFault(m *move) {
	a, now := &m.Action, d.cluster.Now()
	outcome := &d.facts.Steps[m.Step]
	outcome.Target, outcome.Peer = outcome.Target|a.Target, a.Peer
	outcome.InISR = d.cluster.Partition(a.Partition).ISR&outcome.Target != 0
	if a.Do.IsLossy() {
		d.unreported |= a.Target
	}

	f := Fault{Action: *a, Step: m.Step, Zone: d.scenario.Steps[m.Step].Target.Role.Zone(), From: now, Until: now}
	if a.Do.Lasts() {
		f.Until = history.Never
	}
	if b := a.Target.First(); a.Do == scenario.Stop && b != 0 {
		f.Early = !d.cluster.Ready(b)
	}
	for i := 0; a.Do.EndsProcess() && i < len(d.facts.Faults); i++ {
		if replaced := &d.facts.Faults[i]; replaced.Target == a.Target && onProcess(replaced.Do) {
			replaced.Until = min(replaced.Until, now)
		}
	}
	d.note(Entry{Kind: Injected, Partition: EveryPartition, Index: len(d.facts.Faults)})
	d.facts.Faults = append(d.facts.Faults, f)
	d.recordFault(m)
}

func (d *Driver) noteCure(m *move) {
	index := m.Action.ID - 1
	d.facts.Faults[index].Until = d.cluster.Now()
	d.note(Entry{Kind: Cured, Partition: EveryPartition, Index: index})
	d.recordFault(m)
}

func (d *Driver) recordFault(m *move) {
	note := string(m.Action.Do)
	switch {
	case !d.options.Diary && d.options.Trace == nil: // A search has no time for words.
	case m.Cure:
		note = Reword(DescribeCure(&m.Action), d.traits.Noun)
	default:
		note = Reword(Describe(&m.Action), d.traits.Noun)
	}
	d.trace(note)
	d.recordDone(history.Fault).Note = note
}

func (d *Driver) trace(line string) {
	if d.options.Trace != nil {
		d.options.Trace(d.cluster.Now(), "== "+line)
	}
}

// noteLateJoiners finds the brokers that lost data, and then joined the ISR before the controller could know.
func (d *Driver) noteLateJoiners(p history.Partition) {
	state := d.cluster.Partition(p)
	trusted := state.ISR & d.unreported &^ state.Fenced
	for i := 0; trusted != 0 && i < len(d.facts.Faults); i++ {
		if f := &d.facts.Faults[i]; f.Target&trusted != 0 && f.Do.IsLossy() && f.Partition == p {
			d.facts.Steps[f.Step].InISR = true
		}
	}
}

func (d *Driver) sendStep(index int) {
	step := &d.scenario.Steps[index]
	op := d.submit(request(history.Send, d.producerFor(d.acksOf(step)), step.Partition))
	d.facts.Found[index].Op = op
	d.sending = append(d.sending, index)
	if !step.NoWait {
		d.awaitOutcome(op)
	}
}

func (d *Driver) readStep(index int) {
	step := &d.scenario.Steps[index]
	read := request(history.Poll, d.reader, step.Partition)
	read.Rewind = step.Do == scenario.Read
	if op := d.insist(read); op >= 0 {
		d.facts.Found[index].Op = op
		d.stepEnded(index)
	}
}

// insist tries for as long as a request may take, since the consumer's metadata may be
// old. It returns the index of the last attempt, or -1 if the run has failed.
func (d *Driver) insist(r cluster.Request) int {
	deadline := d.cluster.Now() + d.scenario.Settings.RequestTimeout
	for d.err == nil {
		i := d.submit(r)
		op := d.awaitOutcome(i)
		if op.Outcome == history.OK || d.cluster.Now() >= deadline || r.Kind == history.Delete && op.Note == "OFFSET_OUT_OF_RANGE" {
			return i
		}
		d.sleep(500 * time.Millisecond)
	}
	return -1
}

// stepEnded takes in the outcome of a send or a read step.
func (d *Driver) stepEnded(index int) {
	op := d.facts.Found[index].Op
	d.facts.Steps[index].Outcome = d.op(op).Outcome
	d.note(Entry{Kind: Scripted, Partition: d.op(op).Partition, Index: op})
	d.look(index)
}

func (d *Driver) look(index int) {
	state, found := d.cluster.Partition(d.scenario.Steps[index].Partition), &d.facts.Found[index]
	found.Looked, found.Leader, found.ISR, found.ELR = true, scenario.Brokers(state.Leader), state.ISR, state.ELR
}
