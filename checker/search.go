package checker

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/ackcheck/ackcheck/history"
)

// searchLimits bounds Porcupine, whose memory grows with the square of the
// operations it is given, and its time with two to the power of the concurrent ones.
type searchLimits struct {
	// positions is the length of a window, and steps the budget of one attempt at it.
	positions, steps int
}

var defaultLimits = searchLimits{positions: 32, steps: 1 << 20}

// step is an operation of the model, whose state is the length of the log. It
// is legal at lengths from least to most, and an append then adds one.
type step struct {
	least, most int
	appends     bool
	call, ret   time.Duration
	op          opID
	// position is the record that the step is about, and decides its window.
	position int
}

const anyLength = math.MaxInt

// window is the steps about the positions from start on, as far as the next window.
type window struct {
	start int
	steps []step
}

// search decides linearizability with Porcupine, a window at a time.
func (p *partition) search() (breach, bool) {
	for _, w := range p.windows() {
		switch p.decide(w) {
		case porcupine.Illegal:
			return p.blame(w), true
		case porcupine.Unknown:
			p.doubt(budgetSpent, p.id)
		case porcupine.Ok:
		}
	}
	return breach{}, false
}

// blame names the operations behind an illegal window. Porcupine does not say
// which they are, so the sweep does, and failing that the window stands for them.
func (p *partition) blame(w window) breach {
	if b, breached := p.sweep(); breached {
		return b
	}
	at := p.at(w.start)
	return breach{at.Record, at.shown.op, noOp}
}

func (p *partition) windowSize() int { return cmp.Or(p.limits, defaultLimits).positions }

// windows cuts the partition's steps into windows that can be decided apart.
func (p *partition) windows() []window {
	size := p.windowSize()
	windows := make([]window, (len(p.log)+size-1)/size)
	p.eachStep(func(s step) {
		w := &windows[s.position/size]
		w.steps = append(w.steps, s)
	})
	floor := dawn
	for i := range windows {
		w := &windows[i]
		w.start = i * size
		// One append stands for all earlier windows. It cannot take effect before
		// the latest call that had to precede this window's first record.
		carried := step{least: w.start - 1, most: w.start - 1, appends: true, call: floor.at, ret: history.Never, op: floor.op, position: w.start - 1}
		for _, s := range w.steps {
			if s.most != anyLength {
				floor.latest(moment{s.call, s.op})
			}
		}
		if i > 0 {
			w.steps = append(w.steps, carried)
		}
	}
	return windows
}

// eachStep turns the partition's operations into steps. Reads have resolved the
// sends of unknown outcome: one that nobody read is left out, as if it came last.
func (p *partition) eachStep(yield func(step)) {
	for i := range p.placements {
		if at := &p.placements[i]; p.sent(at) {
			yield(p.appendStep(at))
		}
	}
	for _, s := range p.sends {
		op, rec := &p.ops[s.op], &p.records[s.record]
		if !waited(op) || rec.copies == 0 {
			continue
		}
		// An acknowledgement that no append stands for still says that the record was there.
		if op.Offset < 0 {
			yield(p.readStep(s.op, int(p.placements[rec.first].position)+1, anyLength))
		} else if s.op != rec.send {
			yield(p.readStep(s.op, p.positionOf(op.Offset)+1, anyLength))
		}
	}
	for _, id := range p.reads {
		p.readSteps(id, yield)
	}
	if p.options.StrictReads {
		for _, id := range p.latests {
			p.lengthSteps(id, p.positionOf(p.ops[id].Offset), yield)
		}
	}
}

func (p *partition) appendStep(at *placement) step {
	position := int(at.position)
	s := step{least: position, most: position, appends: true, call: dawn.at, ret: history.Never, op: p.records[at.record].send, position: position}
	if s.op != noOp {
		op := &p.ops[s.op]
		s.call = op.Call
		if waited(op) && op.Offset == at.Offset {
			s.ret = op.Return
		}
	}
	return s
}

func (p *partition) readStep(id opID, least, most int) step {
	call, ret := span(&p.ops[id])
	position := least - 1
	if least == 0 {
		position = most
	}
	return step{least: least, most: most, call: call, ret: ret, op: id, position: position}
}

// readSteps gives a read one step in each window that it has records from, and one for where it ended.
func (p *partition) readSteps(id opID, yield func(step)) {
	op, size := &p.ops[id], p.windowSize()
	furthest := -1
	for _, r := range op.Records {
		position := p.positionOf(r.Offset)
		if furthest >= 0 && position/size != furthest/size {
			yield(p.readStep(id, furthest+1, anyLength))
			furthest = -1
		}
		furthest = max(furthest, position)
	}
	if furthest >= 0 {
		yield(p.readStep(id, furthest+1, anyLength))
	}
	var end int
	switch {
	case op.Kind == history.FinalRead && op.Outcome == history.OK:
		var hole *placement
		if end, hole = p.extent(id); hole != nil {
			// The log would have had to stop short of the hole, and to reach past it.
			yield(p.readStep(id, int(hole.position)+1, int(hole.position)))
		}
	case p.options.StrictReads && emptyPoll(op):
		end = p.positionOf(op.Offset)
	default:
		return
	}
	if end < len(p.log) {
		yield(p.readStep(id, 0, end))
	}
}

// lengthSteps says that the log had exactly this length. That takes two steps, since they may fall in two windows.
func (p *partition) lengthSteps(id opID, length int, yield func(step)) {
	if length > 0 {
		yield(p.readStep(id, length, anyLength))
	}
	if length < len(p.log) {
		yield(p.readStep(id, 0, length))
	}
}

func (p *partition) decide(w window) porcupine.CheckResult {
	result := p.attempt(w)
	if result == porcupine.Unknown {
		result = p.attempt(w.narrowed())
	}
	return result
}

func (p *partition) attempt(w window) porcupine.CheckResult {
	budget := cmp.Or(p.limits, defaultLimits).steps
	switch legal := porcupine.CheckOperations(w.model(&budget), w.operations()); {
	case legal:
		return porcupine.Ok
	case budget < 0:
		return porcupine.Unknown
	default:
		return porcupine.Illegal
	}
}

// narrowed returns a window with the same answer and no concurrent reads to
// permute. The log only grows, so a read that found a record may as well take
// effect at its return, and one that found the end at its call.
func (w window) narrowed() window {
	steps := slices.Clone(w.steps)
	for i := range steps {
		switch s := &steps[i]; {
		case s.appends:
		case s.most == anyLength:
			s.call = s.ret
		default:
			s.ret = s.call
		}
	}
	return window{w.start, steps}
}

// model returns the log as Porcupine wants it. Once the budget is spent every
// step is illegal, which ends the search with the budget below zero.
func (w window) model(budget *int) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return max(w.start-1, 0) },
		Step: func(state, input, _ any) (bool, any) {
			length, s := state.(int), input.(*step)
			if *budget--; *budget < 0 || length < s.least || length > s.most {
				return false, state
			}
			if s.appends {
				return true, length + 1
			}
			return true, state
		},
	}
}

func (w window) operations() []porcupine.Operation {
	operations := make([]porcupine.Operation, len(w.steps))
	for i := range w.steps {
		s := &w.steps[i]
		operations[i] = porcupine.Operation{Input: s, Call: int64(s.call), Return: int64(max(s.ret, s.call))}
	}
	return operations
}
