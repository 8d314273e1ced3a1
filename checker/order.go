package checker

import "github.com/ackcheck/ackcheck/history"

// cursor is the offset that a client last sent to or read, by the operation op. It is unknown if op is noOp.
type cursor struct {
	offset history.Offset
	op     opID
}

func (p *partition) resetCursors() {
	p.clients.reset(len(p.ops))
	p.cursors = p.cursors[:0]
}

func (p *partition) cursorOf(c history.ClientID) *cursor {
	i, added := p.clients.add(int64(c))
	if added {
		p.cursors = append(p.cursors, cursor{op: noOp})
	}
	return &p.cursors[i]
}

// skipped returns the first known record between two offsets, or nil.
func (p *partition) skipped(from, to history.Offset) *placement {
	if to > from+1 {
		if next := p.positionOf(from + 1); next < len(p.log) && p.at(next).Offset < to {
			return p.at(next)
		}
	}
	return nil
}

// checkSendOrder requires each producer's records to be stored in the order of their calls.
func (p *partition) checkSendOrder() {
	p.resetCursors()
	for _, s := range p.sends {
		op, rec := &p.ops[s.op], &p.records[s.record]
		// Jepsen orders sends of unknown outcome too: its clients send nothing after one.
		counts := op.Outcome == history.OK || op.Outcome == history.Info && p.history.PollsOnly
		if !counts || rec.copies == 0 || rec.sends > 1 {
			continue
		}
		c, at := p.cursorOf(op.Client), &p.placements[rec.first]
		if c.op != noOp {
			sameCall := op.Link == history.SameCall && p.ops[c.op].Call == op.Call
			switch {
			case at.Offset < c.offset && sameCall:
				p.found(IntNonmonotonicSend, at.Record, c.op, s.op)
			case at.Offset < c.offset:
				p.found(NonmonotonicSend, at.Record, c.op, s.op)
			case sameCall && p.skipped(c.offset, at.Offset) != nil:
				p.found(IntSendSkip, at.Record, c.op, s.op)
			}
		}
		*c = cursor{at.Offset, s.op}
	}
}

// checkPollOrder requires each consumer to go through the log without skipping or going back.
func (p *partition) checkPollOrder() {
	p.resetCursors()
	for _, id := range p.reads {
		op := &p.ops[id]
		if op.Link != history.Rebalanced {
			p.checkWithinRead(id)
		}
		if op.Kind == history.Poll {
			p.checkBetweenPolls(id)
		}
	}
}

func (p *partition) checkWithinRead(id opID) {
	op := &p.ops[id]
	for i := 1; i < len(op.Records); i++ {
		from, r := op.Records[i-1].Offset, op.Records[i]
		if r.Offset == from+1 {
			continue
		}
		if r.Offset <= from {
			p.found(IntNonmonotonicPoll, r, noOp, id)
		} else if at := p.skipped(from, r.Offset); at != nil && op.Kind == history.Poll {
			// What a final read skips is lost, and reported as that.
			p.found(IntPollSkip, at.Record, at.shown.op, id)
		}
	}
}

func (p *partition) checkBetweenPolls(id opID) {
	op := &p.ops[id]
	c := p.cursorOf(op.Client)
	if op.Link == history.Reassigned || op.Link == history.Rebalanced {
		c.op = noOp
	}
	if op.Outcome != history.OK && len(op.Records) == 0 {
		return
	}
	if op.Offset == 0 || op.Offset > 0 && c.op == noOp {
		*c = cursor{op.Offset - 1, id}
	}
	if len(op.Records) == 0 {
		return
	}
	sameCall := op.Link == history.SameCall && c.op != noOp && p.ops[c.op].Call == op.Call
	skip, back := PollSkip, NonmonotonicPoll
	if sameCall {
		skip, back = IntPollSkip, IntNonmonotonicPoll
	}
	if first := op.Records[0]; c.op != noOp {
		if first.Offset <= c.offset {
			p.found(back, first, c.op, id)
		} else if at := p.skipped(c.offset, first.Offset); at != nil {
			p.found(skip, at.Record, c.op, id)
		}
	}
	if op.Outcome == history.OK {
		*c = cursor{op.Records[len(op.Records)-1].Offset, id}
	} else {
		// The consumer may or may not have moved past what a failed poll returned.
		c.op = noOp
	}
}
