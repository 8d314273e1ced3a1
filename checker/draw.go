package checker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/ackcheck/ackcheck/history"
)

// drawnPositions is the length of a window that fits a screen.
const drawnPositions = 8

// Draw writes Porcupine's interactive HTML picture of the operations around a
// NotLinearizable anomaly, which Check found in h under o. It cannot draw an
// anomaly whose Offset is history.NoOffset.
func Draw(w io.Writer, h *history.History, o Options, a Anomaly) error {
	var c Checker
	r, p := &c.run, &c.partition
	r.start(h, o)
	g := slices.IndexFunc(r.groups, func(g group) bool { return g.partition == a.Partition })
	if g >= 0 {
		p.load(r, r.groups[g])
	}
	position := p.positionOf(a.Offset)
	if a.Kind != NotLinearizable || position == len(p.log) || p.at(position).Offset != a.Offset {
		return errors.New("only a not-linearizable anomaly at one of the history's offsets can be drawn")
	}
	failing := position / drawnPositions
	win := p.windows(drawnPositions, func(i int) bool { return i == failing })[failing].tightest()

	budget := defaultLimits.steps / (1 + len(win.steps)/crowded)
	model := win.model(&budget)
	// Porcupine puts states into the page as markup, so they hold nothing of the user's but numbers.
	model.DescribeState = func(state any) string {
		if length := state.(int); length > 0 {
			return fmt.Sprintf("the log ends with offset %d", p.at(length-1).Offset)
		}
		return "the log is empty"
	}
	model.DescribeOperation = func(input, _ any) string { return p.describe(win, input.(*step)) }
	_, info := porcupine.CheckOperationsVerbose(model, laidOut(win.operations()), 0)
	for _, partials := range info.PartialLinearizations() {
		slices.SortFunc(partials, slices.Compare) // They come in the order of a map.
	}
	budget = math.MaxInt // The picture replays the steps.
	var page bytes.Buffer
	if err := porcupine.Visualize(model, info, &page); err != nil {
		return err
	}
	_, err := w.Write(bytes.Replace(page.Bytes(), []byte(`<div id="calc">`), []byte(caption+`<div id="calc">`), 1))
	return err
}

// caption goes below Porcupine's picture, which explains nothing, and whose legend is cut off in a wide font.
const caption = `<style>#legend svg { overflow: visible; max-width: 85vw }</style>
<p style="max-width: 46em">No one order of these operations fits a single log. Each box runs from an operation's call to its return, and
boxes that overlap get rows of their own. An LP, or linearization point, is the instant at which an operation takes effect.
The grey ones are the longest order that works, and the red ones are operations that cannot come next. Point at a box to see the log.</p>
`

func (p *partition) describe(w window, s *step) string {
	source, offset := "beyond the cut", p.at(s.position).Offset
	if s.op != noOp {
		source = fmt.Sprintf("op %d", s.op)
		if line := p.ops[s.op].Line; line > 0 {
			source = fmt.Sprintf("line %d", line)
		}
	}
	switch {
	case s.position < w.start:
		return fmt.Sprintf("all up to offset %d, not before the call of %s", offset, source)
	case s.appends && s.least > s.most:
		return fmt.Sprintf("%s: %s at offset %d, which no send stored", source, p.history.Names.Value(s.value), offset)
	case s.appends:
		return fmt.Sprintf("%s: send %s → offset %d", source, p.history.Names.Value(s.value), offset)
	case s.least > s.most:
		return fmt.Sprintf("%s: %v lacks offset %d", source, p.ops[s.op].Kind, offset)
	case s.most == anyLength:
		return fmt.Sprintf("%s: %v shows offset %d", source, p.ops[s.op].Kind, offset)
	default:
		return fmt.Sprintf("%s: %v ends before offset %d", source, p.ops[s.op].Kind, offset)
	}
}

// laidOut gives each operation the first row that is free, since one client's sends may overlap.
func laidOut(operations []porcupine.Operation) []porcupine.Operation {
	slices.SortStableFunc(operations, func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var busyUntil []int64
	for i := range operations {
		op := &operations[i]
		if op.ClientId = slices.IndexFunc(busyUntil, func(t int64) bool { return t < op.Call }); op.ClientId < 0 {
			op.ClientId, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		busyUntil[op.ClientId] = op.Return
	}
	return operations
}
