package history

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/history/internal/edn"
)

// invoke notes what an operation set out to send. Its polls are only known on completion.
func (j *jepsenReader) invoke(p *process, e *event) error {
	if err := j.abandon(p); err != nil {
		return err
	}
	if err := j.microOps(p, e.value); err != nil {
		return err
	}
	p.invoked, p.line, p.polls = j.now, j.line, j.polls
	for _, op := range j.parts {
		if op.Kind == Send {
			p.sends = append(p.sends, op)
		}
	}
	return nil
}

// abandon records the sends of an operation that never completed.
func (j *jepsenReader) abandon(p *process) error {
	linkParts(p.sends)
	for _, op := range p.sends {
		op.Call, op.Return = p.invoked, Never
		if err := j.add(op, p.line); err != nil {
			return err
		}
	}
	p.sends, p.line = p.sends[:0], 0
	return nil
}

// complete records an operation as one Op for each send, and for each partition that a poll returned records from.
func (j *jepsenReader) complete(p *process, e *event, outcome Outcome) error {
	if err := j.microOps(p, e.value); err != nil {
		return err
	}
	if err := j.matchInvocation(p, outcome); err != nil {
		return err
	}
	linkParts(j.parts)
	if err := j.linkPolls(p, e.rebalances, outcome); err != nil {
		return err
	}
	if outcome == OK && (j.results < j.polls || p.line != 0 && j.results < p.polls || j.results == 0 && e.f.Is(":poll")) {
		j.missResult(p)
	}
	call, note := p.invoked, e.note
	if p.line == 0 {
		call = p.idleSince // Without an invocation, this is the earliest that it can have begun.
	}
	if !e.cause.Nil() {
		note = noteOf(e.cause)
	}
	for _, op := range j.parts {
		op.Outcome, op.Call, op.Return, op.Note = outcome, call, j.now, note
		if err := j.add(op, j.line); err != nil {
			return err
		}
	}
	p.sends, p.line, p.idleSince = p.sends[:0], 0, j.now
	return nil
}

// missResult notes a poll that succeeded with no word of what it returned, and so of where it left its consumer.
func (j *jepsenReader) missResult(p *process) {
	if !j.history.ResultsMissing {
		j.history.ResultsMissing, j.history.FirstMissing = true, int32(min(j.line, maxLines))
	}
	p.positioned = nil
	for i := range j.parts {
		if op := &j.parts[i]; op.Kind == Poll && op.Link != Rebalanced {
			op.Link = Reassigned
		}
	}
}

// matchInvocation requires a completion to repeat its invocation's sends, and
// supplies those that one which did not succeed leaves out.
func (j *jepsenReader) matchInvocation(p *process, outcome Outcome) error {
	if p.line == 0 {
		return nil
	}
	left := p.sends
	for i := range j.parts {
		op := &j.parts[i]
		if op.Kind != Send || len(left) == 0 {
			continue
		}
		if op.Partition != left[0].Partition || op.Value != left[0].Value {
			return fmt.Errorf("this completion's sends are not those that its process invoked on line %d", p.line)
		}
		left = left[1:]
	}
	if len(left) > 0 && outcome == OK {
		return fmt.Errorf("this :ok leaves out a send that its process invoked on line %d", p.line)
	}
	j.parts = append(j.parts, left...)
	return nil
}

// linkParts marks the parts of one operation that follow another of their kind on their partition.
func linkParts(parts []Op) {
	if len(parts) < 2 {
		return
	}
	type key struct {
		kind      Kind
		partition Partition
	}
	met := map[key]bool{}
	for i := range parts {
		op := &parts[i]
		if k := (key{op.Kind, op.Partition}); met[k] {
			op.Link = SameCall
		} else {
			met[k] = true
		}
	}
}

// linkPolls marks the polls that need not go on from where the consumer last stopped.
func (j *jepsenReader) linkPolls(p *process, rebalances edn.Form, outcome Outcome) error {
	moved, err := j.rebalanced(rebalances)
	if err != nil {
		return err
	}
	for i := range j.parts {
		op := &j.parts[i]
		if op.Kind != Poll {
			continue
		}
		positioned := p.positioned[op.Partition]
		rewound := j.lowest != nil && j.rewound(p, op)
		if p.reassigned != nil && outcome == OK {
			delete(p.reassigned, op.Partition)
		}
		_, wasMoved := slices.BinarySearch(moved, op.Partition)
		switch {
		case wasMoved:
			op.Link = Rebalanced
		case (!positioned || rewound) && op.Link != SameCall:
			op.Link = Reassigned
		}
		if !positioned && outcome == OK {
			p.position(op.Partition)
		}
	}
	return nil
}

// rebalanced returns the keys in a :rebalance-log, which is [{:keys [k ...]} ...].
// They are sorted, and good until the next call.
func (j *jepsenReader) rebalanced(log edn.Form) ([]Partition, error) {
	j.moved = j.moved[:0]
	for entry := log.First(); entry.Kind() != edn.Absent; entry = entry.Next() {
		for field := entry.First(); field.Kind() != edn.Absent; field = field.Next().Next() {
			if !field.Is(":keys") {
				continue
			}
			for key := field.Next().First(); key.Kind() != edn.Absent; key = key.Next() {
				partition, err := scalar[Partition](key, &j.partitions, "a key")
				if err != nil {
					return nil, err
				}
				j.moved = append(j.moved, partition)
			}
		}
	}
	slices.Sort(j.moved)
	return j.moved, nil
}

// microOps parses an operation's :value into j.parts.
func (j *jepsenReader) microOps(p *process, value edn.Form) (err error) {
	j.parts, j.records, j.polls, j.results = j.parts[:0], j.records[:0], 0, 0
	if !value.Nil() && value.Kind() != edn.Sequence {
		return notMicroOp(value)
	}
	for m := value.First(); m.Kind() != edn.Absent && err == nil; m = m.Next() {
		switch f := m.First(); {
		case m.Kind() != edn.Sequence:
			err = notMicroOp(value)
		case f.Is(":send") && f.Next().Next().Kind() != edn.Absent && f.Next().Next().Next().Kind() == edn.Absent:
			err = j.send(p, f.Next(), f.Next().Next())
		case f.Is(":poll") && f.Next().Next().Kind() == edn.Absent:
			err = j.poll(p, f.Next())
		default:
			err = notMicroOp(m)
		}
	}
	return err
}

func notMicroOp(form edn.Form) error {
	return fmt.Errorf("%s is not from the Kafka workload, where a :value is a vector of "+
		"[:send key value], [:send key [offset value]], [:poll] or [:poll {key [[offset value] ...]}]", excerpt(form.Text()))
}

func (j *jepsenReader) send(p *process, key, sent edn.Form) (err error) {
	op := Op{Kind: Send, Acks: AcksAll, Client: p.id}
	if op.Partition, err = scalar[Partition](key, &j.partitions, "a key"); err != nil {
		return err
	}
	r := Record{Offset: NoOffset}
	if sent.Kind() == edn.Sequence {
		r, err = j.record(sent)
	} else {
		r.Value, err = scalar[Value](sent, &j.values, "a value")
	}
	op.Offset, op.Value = r.Offset, r.Value
	j.parts = append(j.parts, op)
	return err
}

func (j *jepsenReader) poll(p *process, polled edn.Form) error {
	if !polled.Nil() && polled.Kind() != edn.Map {
		return fmt.Errorf("a poll returns a map from keys to records, not %s", excerpt(polled.Text()))
	}
	if j.polls++; !polled.Nil() {
		j.results++
	}
	for key := polled.First(); key.Kind() != edn.Absent; key = key.Next().Next() {
		partition, err := scalar[Partition](key, &j.partitions, "a key")
		if err != nil {
			return err
		}
		pairs, first := key.Next(), len(j.records)
		if pairs.Kind() != edn.Sequence && !pairs.Is("nil") {
			return fmt.Errorf("a poll returns a vector of [offset value] for each key, not %s", excerpt(pairs.Text()))
		}
		for pair := pairs.First(); pair.Kind() != edn.Absent; pair = pair.Next() {
			r, err := j.record(pair)
			if err != nil {
				return err
			}
			j.records = append(j.records, r)
		}
		if len(j.records) > first {
			j.parts = append(j.parts, Op{Kind: Poll, Client: p.id, Partition: partition, Offset: NoOffset, Records: j.records[first:]})
		}
	}
	return nil
}

func (j *jepsenReader) record(pair edn.Form) (r Record, err error) {
	offset := pair.First()
	value := offset.Next()
	if pair.Kind() != edn.Sequence || value.Kind() == edn.Absent || value.Next().Kind() != edn.Absent {
		return r, fmt.Errorf("a record is [offset value], not %s", excerpt(pair.Text()))
	}
	switch n, ok := offset.Int(); {
	case ok && Offset(n) >= NoOffset && Offset(n) <= maxOffset:
		r.Offset = Offset(n)
	case offset.Nil():
		r.Offset = NoOffset
	default:
		return r, fmt.Errorf("an offset is nil or an integer from 0 to %d, not %s", maxOffset, excerpt(offset.Text()))
	}
	r.Value, err = scalar[Value](value, &j.values, "a value")
	return r, err
}

// scalar numbers a key, a value or a process. Clojure prints equal scalars alike, so their text identifies them.
func scalar[T ~int32 | ~int64](form edn.Form, names *namer, what string) (T, error) {
	if n, ok := form.Int(); ok {
		return T(names.number(n)), nil
	}
	switch kind := form.Kind(); {
	case kind == edn.Atom, kind == edn.String, kind == edn.Tagged && form.First().Kind() == edn.String:
		return T(names.text(form.Text())), nil
	default:
		return 0, fmt.Errorf("%s is an integer, a string or a keyword, not %s", what, excerpt(form.Text()))
	}
}
