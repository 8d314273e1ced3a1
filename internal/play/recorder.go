package play

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// recorder writes down the facts of a run as they happen. It does nothing to the cluster.
type recorder struct {
	facts    Facts
	scenario *scenario.Scenario
	cluster  cluster.Cluster
	tracer   func(at time.Duration, line string)
	// unreported holds the brokers that lost data, and have not registered since.
	unreported scenario.Nodes
}

func (r *recorder) op(i int) *history.Op { return &r.facts.History.Ops[i] }

// record adds an operation that begins now, for the caller to fill in.
func (r *recorder) record(kind history.Kind) *history.Op {
	h := &r.facts.History
	h.Ops = append(h.Ops, history.Op{})
	op := &h.Ops[len(h.Ops)-1]
	op.Kind, op.Call = kind, r.cluster.Now()
	op.Return, op.Offset, op.Epoch = history.Never, history.NoOffset, history.NoEpoch
	return op
}

// recordDone is record for what takes no time, and cannot fail.
func (r *recorder) recordDone(kind history.Kind) *history.Op {
	op := r.record(kind)
	op.Outcome, op.Return = history.OK, op.Call
	return op
}

func (r *recorder) noteController() {
	r.note(Entry{Kind: Succeeded, Partition: EveryPartition, Index: int(activeController(r.cluster))})
}

func (r *recorder) noteChange(p history.Partition) {
	r.note(Entry{Kind: Changed, Partition: p, Index: len(r.facts.Changes)})
	r.facts.Changes = append(r.facts.Changes, Change{*r.cluster.Partition(p), p, r.cluster.Now()})
}

func (r *recorder) note(e Entry) {
	diary := r.facts.Diary
	if diary == nil {
		return
	}
	e.At = r.cluster.Now()
	if diary.mayThin && !diary.Thinned && len(diary.Entries) > longRun {
		diary.Thinned, diary.latest, diary.logs = true, map[subject]int{}, map[subject][]history.Record{}
	}
	if diary.Thinned && diary.absorb(&e, &r.facts.History) {
		return
	}
	diary.Entries = append(diary.Entries, e)
}

func (r *recorder) noteCommand(index int) {
	if r.tracer != nil {
		r.trace(r.scenario.Steps[index].Describe())
	}
	r.note(Entry{Kind: Commanded, Partition: EveryPartition, Index: index})
}

func (r *recorder) noteFault(m *move) {
	a, now := &m.Action, r.cluster.Now()
	outcome := &r.facts.Steps[m.Step]
	outcome.Target, outcome.Peer = outcome.Target|a.Target, a.Peer
	outcome.InISR = r.cluster.Partition(a.Partition).ISR&outcome.Target != 0
	if a.Do.IsLossy() {
		r.unreported |= a.Target
	}

	f := Fault{Action: *a, Step: m.Step, Zone: r.scenario.Steps[m.Step].Target.Role.Zone(), From: now, Until: now}
	if a.Do.Lasts() {
		f.Until = history.Never
	}
	if b := a.Target.First(); a.Do == scenario.Stop && b != 0 {
		f.Early = !r.cluster.Ready(b)
	}
	for i := 0; a.Do.EndsProcess() && i < len(r.facts.Faults); i++ {
		if replaced := &r.facts.Faults[i]; replaced.Target == a.Target && onProcess(replaced.Do) {
			replaced.Until = min(replaced.Until, now)
		}
	}
	r.note(Entry{Kind: Injected, Partition: EveryPartition, Index: len(r.facts.Faults)})
	r.facts.Faults = append(r.facts.Faults, f)
	r.recordFault(m)
}

func (r *recorder) noteCure(m *move) {
	index := m.Action.ID - 1
	r.facts.Faults[index].Until = r.cluster.Now()
	r.note(Entry{Kind: Cured, Partition: EveryPartition, Index: index})
	r.recordFault(m)
}

func (r *recorder) recordFault(m *move) {
	note := string(m.Action.Do)
	switch {
	case r.facts.Diary == nil && r.tracer == nil: // A search has no time for words.
	case m.Cure:
		note = Reword(DescribeCure(&m.Action), r.facts.Traits.Noun)
	default:
		note = Reword(Describe(&m.Action), r.facts.Traits.Noun)
	}
	r.trace(note)
	r.recordDone(history.Fault).Note = note
}

func (r *recorder) trace(line string) {
	if r.tracer != nil {
		r.tracer(r.cluster.Now(), "== "+line)
	}
}

// noteLateJoiners finds the brokers that lost data, and then joined the ISR before the controller could know.
func (r *recorder) noteLateJoiners(p history.Partition) {
	state := r.cluster.Partition(p)
	trusted := state.ISR & r.unreported &^ state.Fenced
	for i := 0; trusted != 0 && i < len(r.facts.Faults); i++ {
		if f := &r.facts.Faults[i]; f.Target&trusted != 0 && f.Do.IsLossy() && f.Partition == p {
			r.facts.Steps[f.Step].InISR = true
		}
	}
}

func (r *recorder) look(index int) {
	state, found := r.cluster.Partition(r.scenario.Steps[index].Partition), &r.facts.Found[index]
	found.Looked, found.Leader, found.ISR, found.ELR = true, scenario.Brokers(state.Leader), state.ISR, state.ELR
}
