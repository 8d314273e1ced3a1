package checker

import (
	"cmp"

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

// crowded is the number of operations above which a window gets a smaller
// budget, since each step may then leave Porcupine a large set to remember.
const crowded = 1 << 10

// window is the steps about the positions from start on, as far as the next window.
type window struct {
	start int
	steps []step
}

// search decides linearizability with Porcupine, a window at a time.
func (p *partition) search() (breach, bool) {
	limits := cmp.Or(p.limits, defaultLimits)
	for _, w := range p.windows(limits.positions, func(int) bool { return true }) {
		result := w.attempt(limits.steps)
		if result == porcupine.Unknown {
			result = w.tightest().narrowed().attempt(limits.steps)
		}
		switch result {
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

// windows cuts the log into windows that can be decided apart, and gives the wanted ones their steps.
func (p *partition) windows(size int, wanted func(window int) bool) []window {
	windows := make([]window, (len(p.log)+size-1)/size)
	// A window's floor is the latest call that has to precede the next window's first record.
	floors := p.resetBounds(dawn)
	p.eachStep(size, func(s step) {
		i := s.position / size
		if wanted(i) {
			windows[i].steps = append(windows[i].steps, s)
		}
		if s.most != anyLength {
			floors[i].latest(moment{s.call, s.op})
		}
	})
	floor := dawn
	for i := 1; i < len(windows); i++ {
		floor.latest(floors[i-1])
		// One append stands for all earlier windows, and cannot take effect before their floor.
		w, last := &windows[i], i*size-1
		w.start = i * size
		w.steps = append(w.steps, step{least: last, most: last, appends: true, call: floor.at, ret: history.Never, op: floor.op, position: last})
	}
	return windows
}

func (w window) attempt(budget int) porcupine.CheckResult {
	budget /= 1 + len(w.steps)/crowded
	switch legal := porcupine.CheckOperations(w.model(&budget), w.operations()); {
	case legal:
		return porcupine.Ok
	case budget < 0:
		return porcupine.Unknown
	default:
		return porcupine.Illegal
	}
}

// tightest returns a window with the same answer, which of the reads that say
// the same keeps the first to find a record, or the last to find the end.
func (w window) tightest() window {
	var steps []step
	kept := map[[2]int]int{}
	for _, s := range w.steps {
		lengths := [2]int{s.least, s.most}
		switch i, ok := kept[lengths]; {
		case s.appends:
			steps = append(steps, s)
		case !ok:
			kept[lengths], steps = len(steps), append(steps, s)
		case s.most == anyLength && s.ret < steps[i].ret, s.most != anyLength && s.call > steps[i].call:
			steps[i] = s
		}
	}
	return window{w.start, steps}
}

// narrowed returns a window with the same answer and no concurrent reads to
// permute. The log only grows, so a read that found a record may as well take
// effect at its return, and one that found the end at its call.
func (w window) narrowed() window {
	steps := make([]step, len(w.steps))
	for i, s := range w.steps {
		switch {
		case s.appends:
		case s.most == anyLength:
			s.call = s.ret
		default:
			s.ret = s.call
		}
		steps[i] = s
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
