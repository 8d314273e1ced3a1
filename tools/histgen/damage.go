package histgen

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/history"
)

// Mutate changes one operation at random, which may or may not make the history invalid.
func Mutate(r *rand.Rand, h *history.History) {
	op, other := &h.Ops[r.IntN(len(h.Ops))], &h.Ops[r.IntN(len(h.Ops))]
	if op.Kind == history.Heal {
		return
	}
	// Times come from other operations, give or take one, so that ties are common.
	moment := []time.Duration{other.Call, other.Return}[r.IntN(2)] + time.Duration(r.IntN(3)-1)
	switch r.IntN(10) {
	case 0, 1:
		op.Call, op.Return = moment, max(op.Return, moment)
	case 2, 3:
		op.Call, op.Return = min(op.Call, moment), moment
	case 4:
		op.Call, op.Return = moment, moment+op.Return-op.Call
	case 5:
		op.Outcome = history.Outcome(r.IntN(3))
	case 6:
		op.Offset = []history.Offset{history.NoOffset, other.Offset, op.Offset + 1}[r.IntN(3)]
	case 7:
		if op.Kind == history.Send && other.Kind == history.Send {
			op.Value, other.Value = other.Value, op.Value
		}
	default:
		if len(op.Records) > 0 {
			mutateRecords(r, op, other.Value)
		}
	}
}

func mutateRecords(r *rand.Rand, op *history.Op, value history.Value) {
	switch i := r.IntN(len(op.Records)); r.IntN(5) {
	case 0:
		op.Records = op.Records[:i]
	case 1:
		op.Records = slices.Delete(op.Records, i, i+1)
	case 2:
		op.Records[i].Value = value
	case 3:
		op.Records[i].Offset++
	default:
		if op.Kind == history.Poll {
			op.Records[i].Offset = history.NoOffset
		}
	}
}

// Lose takes every value that is a multiple of n out of every read.
func Lose(h *history.History, n history.Value) {
	for i := range h.Ops {
		op := &h.Ops[i]
		op.Records = slices.DeleteFunc(op.Records, func(r history.Record) bool { return r.Value%n == 0 })
	}
}
