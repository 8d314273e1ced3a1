package checker

import (
	"io"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/history"
)

// appends is a window that Porcupine decides in one step for each.
func appends(n int) (w window) {
	for i := range n {
		w.steps = append(w.steps, step{least: i, most: i, appends: true, call: time.Duration(i), ret: time.Duration(i)})
	}
	return w
}

func TestBudgetOfAnAttempt(t *testing.T) {
	assert.Equal(t, porcupine.Ok, appends(3).attempt(3))
	assert.Equal(t, porcupine.Unknown, appends(3).attempt(2))

	tooSoon := window{steps: []step{{least: 1, most: anyLength}}}
	assert.Equal(t, porcupine.Illegal, tooSoon.attempt(1))

	assert.Equal(t, porcupine.Ok, appends(crowded-1).attempt(crowded))
	assert.Equal(t, porcupine.Unknown, appends(crowded).attempt(crowded))
}

// lossAmongReads acknowledges twelve records, each with a poll that outlasts them all, and then finds none.
// Either each poll has its record, or it is empty.
func lossAmongReads(empty bool) *history.History {
	h := &history.History{}
	for i := range 12 {
		record := history.Record{Offset: history.Offset(i), Value: history.Value(i)}
		at := time.Duration(i)
		poll := history.Op{Kind: history.Poll, Outcome: history.OK, Client: history.ClientID(i), Offset: record.Offset, Call: at, Return: 100 + at}
		if !empty {
			poll.Records = []history.Record{record}
		}
		h.Ops = append(h.Ops, poll, history.Op{
			Kind: history.Send, Outcome: history.OK, Acks: history.AcksAll, Offset: record.Offset, Value: record.Value, Call: 50 + at, Return: 50 + at,
		})
	}
	h.Ops = append(h.Ops, history.Op{Kind: history.FinalRead, Outcome: history.OK, Call: 200, Return: 201})
	return h
}

func TestConcurrentReadsDoNotSpendTheBudget(t *testing.T) {
	for _, empty := range []bool{false, true} {
		var c Checker
		c.partition.limits = searchLimits{positions: 32, steps: 500}
		r := c.Check(lossAmongReads(empty), Options{Linearizability: Porcupine, StrictReads: true})
		assert.Equal(t, 1, r.Counts[NotLinearizable], "empty polls: %t", empty)
	}
}

func TestAWindowThatSpendsTheBudgetCanBeDrawn(t *testing.T) {
	saved := defaultLimits
	t.Cleanup(func() { defaultLimits = saved })
	defaultLimits.steps = 20
	assert.NoError(t, Draw(io.Discard, lossAmongReads(false), Options{}, Anomaly{Kind: NotLinearizable}))
}
