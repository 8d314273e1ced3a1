package checker

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/tools/histgen"
)

var cases = flag.Int("cases", 10_000, "how many histories the sweep and Porcupine are compared on")

// Each case is a function of its number, so a failure names all that is needed to repeat it.
func TestSweepAgreesWithPorcupine(t *testing.T) {
	var sweeper, searcher Checker
	invalid := 0
	for i := range *cases {
		r := rand.New(rand.NewPCG(uint64(i), 0))
		h := histgen.Generate(r, histgen.Shape{
			Ops: 3 + r.IntN(30), Clients: 1 + r.IntN(6), Partitions: 1 + r.IntN(2), FinalReads: r.IntN(3), Tick: 2,
			Unknown: r.IntN(30), Weak: r.IntN(30), Duplicated: r.IntN(10), Gaps: r.IntN(20), Latest: r.IntN(30),
		})
		o := Options{StrictReads: r.IntN(2) == 0}
		require.Zero(t, sweeper.Check(h, o).Counts[NotLinearizable], "case %d, before it is changed", i)
		for range 1 + r.IntN(7) {
			histgen.Mutate(r, h)
		}
		swept := sweeper.Check(h, o)
		o.Linearizability = Porcupine
		searcher.partition.limits = searchLimits{positions: []int{1, 2, 3, 5, 32}[r.IntN(5)], steps: defaultLimits.steps}
		require.Equal(t, swept, searcher.Check(h, o), "case %d", i)
		invalid += min(swept.Counts[NotLinearizable], 1)
	}
	t.Logf("%d cases, %d of them not linearizable", *cases, invalid)
	assert.InDelta(t, 0.5, float64(invalid)/float64(*cases), 0.1)
}

// The sweep and the windows share an index of the history. This model shares
// nothing: its state is the log itself, and Porcupine places unknown sends.
func TestSweepAgreesWithAPlainLog(t *testing.T) {
	invalid, total := 0, *cases/2
	for i := range total {
		r := rand.New(rand.NewPCG(uint64(i), 1))
		h := histgen.Generate(r, histgen.Shape{Ops: 2 + r.IntN(9), Clients: 1 + r.IntN(4), Partitions: 1, Unknown: 20, Weak: 20, FinalReads: 1, Tick: 2})
		changeTimes(r, h)
		strict := r.IntN(2) == 0
		want := porcupine.CheckOperations(plainLog(strict), plainOperations(h))
		require.Equal(t, want, Check(h, Options{StrictReads: strict}).Counts[NotLinearizable] == 0, "case %d", i)
		if !want {
			invalid++
		}
	}
	t.Logf("%d cases, %d of them not linearizable", total, invalid)
	assert.InDelta(t, 0.5, float64(invalid)/float64(total), 0.2)
}

// changeTimes moves operations in time, and may cut the final read short. Offsets stay without gaps, as plainLog needs.
func changeTimes(r *rand.Rand, h *history.History) {
	for range 1 + r.IntN(4) {
		op, other := &h.Ops[r.IntN(len(h.Ops)-2)], h.Ops[r.IntN(len(h.Ops)-1)]
		op.Call, op.Return = other.Call, other.Call+op.Return-op.Call
	}
	if final := &h.Ops[len(h.Ops)-1]; r.IntN(8) == 0 && len(final.Records) > 0 {
		final.Records = final.Records[:len(final.Records)-1]
	}
}

func plainOperations(h *history.History) (operations []porcupine.Operation) {
	for _, op := range h.Ops {
		call, ret := span(&op)
		if op.Kind == history.Send && (op.Outcome != history.OK || op.Acks != history.AcksAll) {
			ret, op.Offset = history.Never, history.NoOffset
		}
		operations = append(operations, porcupine.Operation{Input: op, Call: int64(call), Return: int64(ret)})
	}
	return operations
}

func plainLog(strict bool) porcupine.Model {
	return porcupine.Model{
		Init:  func() any { return []history.Record(nil) },
		Equal: func(a, b any) bool { return slices.Equal(a.([]history.Record), b.([]history.Record)) },
		Step: func(state, input, _ any) (bool, any) {
			log, op := state.([]history.Record), input.(history.Op)
			end := history.Offset(len(log))
			switch {
			case op.Kind == history.Send:
				return op.Offset == history.NoOffset || op.Offset == end, append(slices.Clip(log), history.Record{Offset: end, Value: op.Value})
			case op.Kind == history.FinalRead:
				return slices.Equal(log, op.Records), log
			case op.Kind == history.Poll && len(op.Records) == 0:
				return !strict || end <= op.Offset, log
			}
			return !slices.ContainsFunc(op.Records, func(r history.Record) bool { return !slices.Contains(log, r) }), log
		},
	}
}

func TestSpentBudgetIsADoubt(t *testing.T) {
	h := histgen.Generate(rand.New(rand.NewPCG(1, 1)), histgen.Shape{Ops: 40, Clients: 4, Partitions: 1, FinalReads: 1})
	var c Checker
	require.Equal(t, Valid, c.Check(h, Options{Linearizability: Porcupine}).Verdict)
	c.partition.limits = searchLimits{positions: 32, steps: 5}
	r := c.Check(h, Options{Linearizability: Porcupine})
	assert.Equal(t, Inconclusive, r.Verdict)
	assert.Equal(t, []string{doubtTexts[budgetSpent] + " (partition 0)"}, r.Doubts)
}

func TestNarrowedWindowsGiveTheSameAnswer(t *testing.T) {
	answers := map[porcupine.CheckResult]int{}
	for i := range *cases / 5 {
		r := rand.New(rand.NewPCG(uint64(i), 2))
		h := histgen.Generate(r, histgen.Shape{Ops: 16, Clients: 4, Partitions: 1, Unknown: 10, Latest: 20, FinalReads: 2, Tick: 2})
		for range 3 {
			histgen.Mutate(r, h)
		}
		var c Checker
		c.Check(h, Options{StrictReads: true})
		for _, w := range c.partition.windows(4, func(int) bool { return true }) {
			want := w.attempt(defaultLimits.steps)
			require.Equal(t, want, w.tightest().narrowed().attempt(defaultLimits.steps), "case %d", i)
			answers[want]++
		}
	}
	assert.Greater(t, min(answers[porcupine.Ok], answers[porcupine.Illegal]), *cases/20)
}

// BenchmarkLinearizability times the two methods on one indexed history, and then the whole check with each.
func BenchmarkLinearizability(b *testing.B) {
	h := histgen.Generate(rand.New(rand.NewPCG(1, 1)), histgen.Shape{Ops: 1e5, Clients: 20, Partitions: 1, Unknown: 5, FinalReads: 1, Tick: 50})
	for _, method := range []Method{Sweep, Porcupine} {
		var c Checker
		o := Options{Linearizability: method}
		require.Equal(b, Valid, c.Check(h, o).Verdict)
		b.Run(string(method), func(b *testing.B) {
			for b.Loop() {
				c.partition.checkLinearizable()
			}
		})
		b.Run(string(method)+"-and-all-rules", func(b *testing.B) {
			for b.Loop() {
				c.Check(h, o)
			}
		})
	}
}
