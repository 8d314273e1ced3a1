package checker_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/ackcheck/ackcheck/checker" //nolint:revive // The cases read as a table of kinds.
	"github.com/ackcheck/ackcheck/history"
)

// op builds a history.Op. Unless told otherwise it succeeds, and starts after the one before it has returned.
type op history.Op

func send(v history.Value, at history.Offset) op {
	return op{Kind: history.Send, Outcome: history.OK, Acks: history.AcksAll, Value: v, Offset: at}
}

// unsure is a send of unknown outcome.
func unsure(v history.Value) op { return send(v, history.NoOffset).ends(history.Info) }

// read takes offsets and values in turn.
func read(kind history.Kind, from history.Offset, pairs []int) op {
	o := op{Kind: kind, Outcome: history.OK, Offset: from, Client: 9}
	for pair := range slices.Chunk(pairs, 2) {
		o.Records = append(o.Records, history.Record{Offset: history.Offset(pair[0]), Value: history.Value(pair[1])})
	}
	return o
}

func poll(from history.Offset, pairs ...int) op { return read(history.Poll, from, pairs) }
func next(pairs ...int) op                      { return read(history.Poll, history.NoOffset, pairs) }
func final(pairs ...int) op                     { return read(history.FinalRead, history.NoOffset, pairs) }

func latest(o history.Offset, e history.LeaderEpoch) op {
	return op{Kind: history.LatestOffset, Outcome: history.OK, Offset: o, Epoch: e}
}

func deleteBelow(o history.Offset) op {
	return op{Kind: history.Delete, Outcome: history.OK, Offset: o}
}

func commit(v history.Value) op { return op{Kind: history.Commit, Outcome: history.OK, Value: v} }

var (
	heal  = op{Kind: history.Heal, Outcome: history.OK}
	fault = op{Kind: history.Fault, Outcome: history.OK}
)

func (o op) acks(a history.Acks) op            { o.Acks = a; return o }
func (o op) ends(outcome history.Outcome) op   { o.Outcome = outcome; return o }
func (o op) byAnother() op                     { o.Client = 1; return o }
func (o op) on(p history.Partition) op         { o.Partition = p; return o }
func (o op) link(l history.Link) op            { o.Link = l; return o }
func (o op) during(call, ret time.Duration) op { o.Call, o.Return = call, ret; return o }

// run makes a history. Without times of its own, the i-th operation lasts from 10(i+1) to 10(i+1)+5.
func run(ops ...op) *history.History {
	h := &history.History{}
	for i, o := range ops {
		if o.Return == 0 {
			o = o.during(time.Duration(10*i+10), time.Duration(10*i+15))
		}
		h.Ops = append(h.Ops, history.Op(o))
	}
	slices.SortStableFunc(h.Ops, func(a, b history.Op) int { return cmp.Compare(a.Call, b.Call) })
	return h
}

func jepsen(ops ...op) *history.History {
	h := run(ops...)
	h.PollsOnly = true
	return h
}

func with(h *history.History, change func(*history.History)) *history.History {
	change(h)
	return h
}

// Each case is the smallest history that breaks a rule, and one that differs from it in one respect and is valid.
func TestRules(t *testing.T) {
	const none = history.NoOffset
	for _, c := range []struct {
		name         string
		want         []Kind
		broken, near *history.History
		strict       bool
	}{
		{name: "acks=all success is gone", want: []Kind{LostWrite, NotLinearizable},
			broken: run(send(1, 0), heal, final()),
			near:   run(send(1, 0), heal, final(0, 1))},
		{name: "acks=1 tail is gone and its offset reused", want: []Kind{LostWrite},
			broken: run(send(1, 0).acks(1), send(2, 0), heal, final(0, 2)),
			near:   run(send(1, 0).acks(1).ends(history.Info), send(2, 0), heal, final(0, 2))},
		{name: "a deletion takes more than it was asked to", want: []Kind{LostWrite, NotLinearizable},
			broken: run(send(1, 0), send(2, 1), deleteBelow(1), heal, final()),
			near:   run(send(1, 0), send(2, 1), deleteBelow(1), heal, final(1, 2))},
		{name: "a refused deletion excuses nothing", want: []Kind{LostWrite, NotLinearizable},
			broken: run(send(1, 0), deleteBelow(1).ends(history.Fail), heal, final()),
			near:   run(send(1, 0), deleteBelow(1).ends(history.Info), heal, final())},
		{name: "a deletion does not excuse a later record", want: []Kind{LostWrite},
			broken: run(deleteBelow(1), send(1, 0), heal, final()),
			near:   run(send(1, 0), deleteBelow(1), heal, final())},
		{name: "a deleted record is back", want: []Kind{DeletedRead},
			broken: run(send(1, 0), deleteBelow(1), heal, final(0, 1)),
			near:   run(send(1, 0), deleteBelow(1).ends(history.Info), heal, final(0, 1))},
		{name: "a consumer skips though the log's start has not overtaken it", want: []Kind{PollSkip},
			broken: run(send(1, 0), send(2, 2), send(3, 3), next(0, 1), deleteBelow(1), next(3, 3), heal, final(2, 2, 3, 3)),
			near:   run(send(1, 0), send(2, 2), send(3, 3), next(0, 1), deleteBelow(2), next(3, 3), heal, final(2, 2, 3, 3))},
		{name: "acks=0 never arrived", want: []Kind{LostWrite},
			broken: run(send(1, none).acks(0), heal, final()),
			near:   run(send(1, none).acks(0), heal, final(0, 1))},
		{name: "acks=all success without an offset is gone", want: []Kind{LostWrite, NotLinearizable},
			broken: run(send(1, none), heal, final()),
			near:   run(send(1, none), heal, final(7, 1))},
		{name: "only the first replica lacks it", want: []Kind{LostWrite, NotLinearizable},
			broken: run(send(1, 0), heal, final(), final(0, 1)),
			near:   run(send(1, 0), heal, final(0, 1), final(0, 1))},
		{name: "final read starts as the send returns", want: []Kind{LostWrite, NotLinearizable},
			broken: run(send(1, 0), heal, send(2, 1).during(30, 40), final(0, 1).during(40, 45), final(0, 1, 1, 2)),
			near:   run(send(1, 0), heal, send(2, 1).during(30, 41), final(0, 1).during(40, 45), final(0, 1, 1, 2))},
		{name: "it is in another partition", want: []Kind{LostWrite, PhantomRead, NotLinearizable},
			broken: run(send(1, 0).on(1), heal, final(0, 1), final().on(1)),
			near:   run(send(1, 0).on(1), heal, final(), final(0, 1).on(1))},
		{name: "polled record is gone", want: []Kind{VanishedRead, NotLinearizable},
			broken: run(send(1, 0), unsure(2), poll(1, 1, 2), heal, final(0, 1)),
			near:   run(send(1, 0), unsure(2), poll(1), heal, final(0, 1))},
		{name: "later final read is shorter", want: []Kind{VanishedRead, NotLinearizable},
			broken: run(send(1, 0), unsure(2), heal, final(0, 1, 1, 2), final(0, 1)),
			near:   run(send(1, 0), unsure(2), heal, final(0, 1), final(0, 1, 1, 2))},
		{name: "final reads disagree", want: []Kind{VanishedRead, InconsistentOffsets, Divergence, NotLinearizable},
			broken: run(send(1, 0), unsure(2), unsure(3), heal, final(0, 1, 1, 2), final(0, 1, 1, 3)),
			near:   run(send(1, 0), unsure(2), unsure(3), heal, final(0, 1, 1, 2), final(0, 1, 1, 2))},
		{name: "earlier final read has a hole", want: []Kind{Divergence, NotLinearizable},
			broken: run(unsure(1), send(2, 1), heal, final(1, 2), final(0, 1, 1, 2)),
			near:   run(unsure(1), send(2, 1), heal, final(1, 2), final(1, 2))},
		{name: "poll and acknowledgement disagree", want: []Kind{LostWrite, InconsistentOffsets, NotLinearizable},
			broken: jepsen(send(1, 0), unsure(2), next(0, 2)),
			near:   jepsen(send(1, 0), unsure(2), next(0, 1, 1, 2))},
		{name: "value at two offsets", want: []Kind{Duplicate},
			broken: run(send(1, 1), heal, final(0, 1, 1, 1)),
			near:   run(send(1, 1).acks(1), heal, final(0, 1))},
		{name: "sends in flight swap", want: []Kind{NonmonotonicSend},
			broken: run(send(1, 1).during(1, 9), send(2, 0).during(1, 9), heal, final(0, 2, 1, 1)),
			near:   run(send(1, 1).during(1, 9), send(2, 0).during(1, 9).byAnother(), heal, final(0, 2, 1, 1))},
		{name: "acks=0 sends swap", want: []Kind{NonmonotonicSend},
			broken: run(send(1, none).acks(0), send(2, none).acks(0), heal, final(0, 2, 1, 1)),
			near:   run(unsure(1).acks(0), send(2, none).acks(0), heal, final(0, 2, 1, 1))},
		{name: "sends of one call swap", want: []Kind{IntNonmonotonicSend},
			broken: jepsen(send(1, 1).during(1, 9), send(2, 0).during(1, 9).link(history.SameCall), next(0, 2, 1, 1)),
			near:   jepsen(send(1, 0).during(1, 9), send(2, 1).during(1, 9).link(history.SameCall), next(0, 1, 1, 2))},
		{name: "consumer skips", want: []Kind{PollSkip},
			broken: run(send(1, 0), send(2, 1), send(3, 2), poll(0, 0, 1), poll(2, 2, 3), heal, final(0, 1, 1, 2, 2, 3)),
			near:   run(send(1, 0), send(3, 2), poll(0, 0, 1), poll(2, 2, 3), heal, final(0, 1, 2, 3))},
		{name: "first poll skips its start", want: []Kind{PollSkip},
			broken: run(send(1, 0), send(2, 1), poll(0, 1, 2), heal, final(0, 1, 1, 2)),
			near:   run(send(1, 0), send(2, 1), poll(1, 1, 2), heal, final(0, 1, 1, 2))},
		{name: "consumer goes back", want: []Kind{NonmonotonicPoll},
			broken: run(send(1, 1), poll(1, 1, 1), poll(1, 1, 1), heal, final(1, 1)),
			near:   run(send(1, 1), poll(1, 1, 1), poll(0, 1, 1), heal, final(1, 1))},
		{name: "consumer goes back without a new assignment", want: []Kind{NonmonotonicPoll},
			broken: jepsen(send(1, 0), next(0, 1), next(0, 1)),
			near:   jepsen(send(1, 0), next(0, 1), next(0, 1).link(history.Reassigned))},
		{name: "consumer goes back outside a group", want: []Kind{NonmonotonicPoll},
			broken: jepsen(send(1, 0), next(0, 1), next(0, 1)),
			near:   with(jepsen(send(1, 0), next(0, 1), next(0, 1)), inAGroup)},
		{name: "consumer moves past what a failed poll returned", want: []Kind{LostWrite, PollSkip},
			broken: jepsen(send(1, 0), send(2, 1), send(3, 2), next(0, 1), next(1, 2).ends(history.Fail), next(2, 3)),
			near:   jepsen(send(1, 0), send(2, 1), send(3, 2), next(0, 1), next(1, 2).ends(history.Fail), next(1, 2, 2, 3))},
		{name: "one poll skips", want: []Kind{IntPollSkip},
			broken: jepsen(send(1, 0), send(2, 1), send(3, 2), next(0, 1, 2, 3), next(1, 2).byAnother()),
			near:   jepsen(send(1, 0), send(2, 1), send(3, 2), next(0, 1, 2, 3).link(history.Rebalanced), next(1, 2).byAnother())},
		{name: "one poll goes back", want: []Kind{IntNonmonotonicPoll},
			broken: jepsen(send(1, 0), send(2, 1), next(1, 2, 0, 1)),
			near:   jepsen(send(1, 0), send(2, 1), next(0, 1, 1, 2))},
		{name: "one poll without offsets goes back", want: []Kind{IntNonmonotonicPoll},
			broken: jepsen(send(1, 0), send(2, 1), next(-1, 2, -1, 1)),
			near:   jepsen(send(1, 0), send(2, 1), next(-1, 1, -1, 2))},
		{name: "second poll of a call repeats the first", want: []Kind{IntNonmonotonicPoll},
			broken: jepsen(send(1, 0), next(0, 1), next(0, 1).link(history.SameCall)),
			near:   jepsen(send(1, 0), next(0, 1), next(0, 1).byAnother())},
		{name: "nobody sent it", want: []Kind{PhantomRead, NotLinearizable},
			broken: run(send(1, 0), heal, final(0, 1, 1, 2)),
			near:   run(send(1, 0), unsure(2), heal, final(0, 1, 1, 2))},
		{name: "failed send is read", want: []Kind{AbortedRead, NotLinearizable},
			broken: run(send(1, 0), send(2, none).ends(history.Fail), heal, final(0, 1, 1, 2)),
			near:   run(send(1, 0), send(2, none).ends(history.Fail), heal, final(0, 1))},
		{name: "no send succeeds after healing", want: []Kind{NoRecovery},
			broken: run(send(1, 0), heal, unsure(2), final(0, 1)),
			near:   run(send(1, 0), heal, unsure(2), send(3, 1), final(0, 1, 1, 3))},
		{name: "only acks=0 succeeds after healing", want: []Kind{NoRecovery},
			broken: run(send(1, 0), heal, send(2, none).acks(0), unsure(3), final(0, 1, 1, 2)),
			near:   run(send(1, 0), heal, send(2, none).acks(0), unsure(3).acks(0), final(0, 1, 1, 2))},
		{name: "new leader's latest offset is lower", want: []Kind{OffsetRegression},
			broken: run(send(1, 0), latest(1, 1), latest(0, 2), heal, final(0, 1)),
			near:   run(send(1, 0), latest(1, 2), latest(0, 1), heal, final(0, 1))},
		{name: "deposed leader's later answer is higher", want: []Kind{OffsetRegression},
			broken: run(send(1, 0), latest(0, 2), latest(1, 1), heal, final(0, 1)),
			near:   run(send(1, 0), latest(0, 2), latest(1, history.NoEpoch), heal, final(0, 1))},
		{name: "latest offset falls in one epoch", want: []Kind{OffsetRegression},
			broken: run(send(1, 0), latest(1, 1), latest(0, 1), heal, final(0, 1)),
			near:   run(send(1, 0), latest(1, 1).during(20, 32), latest(0, 1), heal, final(0, 1))},
		{name: "later send is stored first", want: []Kind{NotLinearizable},
			broken: run(send(1, 1), send(2, 0).byAnother(), heal, final(0, 2, 1, 1)),
			near:   run(send(1, 1).during(10, 20), send(2, 0).byAnother(), heal, final(0, 2, 1, 1))},
		{name: "send of unknown outcome is stored before its call", want: []Kind{NotLinearizable},
			broken: run(send(1, 1), unsure(2), heal, final(0, 2, 1, 1)),
			near:   run(unsure(2), send(1, 1), heal, final(0, 2, 1, 1))},
		{name: "success without an offset is stored late", want: []Kind{NotLinearizable},
			broken: run(send(1, none), send(2, 0).byAnother(), heal, final(0, 2, 1, 1)),
			near:   run(send(1, none).acks(1), send(2, 0).byAnother(), heal, final(0, 2, 1, 1))},
		{name: "read precedes the send", want: []Kind{NotLinearizable},
			broken: run(poll(0, 0, 1), send(1, 0), heal, final(0, 1)),
			near:   run(poll(0, 0, 1).during(10, 20), send(1, 0), heal, final(0, 1))},
		{name: "stale empty poll", want: []Kind{StaleRead, NotLinearizable}, strict: true,
			broken: run(send(1, 0), poll(0), heal, final(0, 1)),
			near:   run(send(1, 0).during(10, 20), poll(0), heal, final(0, 1))},
		{name: "stale latest offset", want: []Kind{StaleRead, NotLinearizable}, strict: true,
			broken: run(send(1, 0), latest(0, 0), heal, final(0, 1)),
			near:   run(send(1, 0).acks(1), latest(0, 0), heal, final(0, 1))},
		{name: "latest offset counts a later send", want: []Kind{NotLinearizable}, strict: true,
			broken: run(latest(1, 0), send(1, 0), heal, final(0, 1)),
			near:   run(latest(0, 0), send(1, 0), heal, final(0, 1))},
		{name: "polls pass a record by", want: []Kind{LostWrite},
			broken: jepsen(send(1, 0), send(2, 1), next(1, 2)),
			near:   jepsen(send(1, 0), send(2, 1), next(1, 2), next(0, 1).byAnother())},
		{name: "polls stop short", want: []Kind{Unseen},
			broken: jepsen(send(1, 0), send(2, 1), next(0, 1)),
			near:   jepsen(send(1, 0), unsure(2), next(0, 1))},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, method := range []Method{Sweep, Porcupine} {
				o := Options{Linearizability: method, StrictReads: c.strict}
				broken := Check(c.broken, o)
				assert.Equal(t, Invalid, broken.Verdict, method)
				assert.ElementsMatch(t, c.want, slices.Collect(maps.Keys(broken.Counts)), method)
				near := Check(c.near, o)
				assert.Equal(t, Valid, near.Verdict, "%s: %+v", method, near)
			}
		})
	}
}
