// Package histgen makes up histories of a correct log, and damages them, for
// the tests and benchmarks of the checker and the readers.
package histgen

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/history"
)

// Shape describes a history. Half of its operations are sends.
type Shape struct {
	Ops, Clients, Partitions int
	// The percentage of sends whose outcome is unknown, that use acks=0 or 1, and
	// that a retry stores twice, and of records that have a gap before their offset.
	Unknown, Weak, Duplicated, Gaps int
	// Latest is the percentage of reads that ask for the latest offset.
	Latest int
	// Offsets start at FirstOffset and step by Stride, or by 1 if that is 0.
	FirstOffset, Stride history.Offset
	// FinalReads is their number for each partition. With none, the history
	// has the form of Jepsen's, and ends with polls of every record.
	FinalReads int
	// Tick is the unit of time. A call takes up to 2*Clients of them.
	Tick time.Duration
}

// recordsPerPoll is what a poll returns at most.
const recordsPerPoll = 4

type generator struct {
	Shape
	*rand.Rand
	ops  []history.Op
	logs [][]history.Record
	// positions indexes logs, by client and then partition.
	positions [][]int
	value     history.Value
}

// Generate returns a linearizable history: each operation takes effect on one
// log at an instant between its call and its return. Its only anomalies are the duplicates asked for.
func Generate(r *rand.Rand, s Shape) *history.History {
	s.Stride, s.Tick = max(s.Stride, 1), max(s.Tick, 1)
	g := generator{Shape: s, Rand: r, ops: make([]history.Op, 0, s.Ops+s.Ops/16), logs: make([][]history.Record, s.Partitions)}
	for range s.Clients + 1 {
		g.positions = append(g.positions, make([]int, s.Partitions))
	}
	// The clients take effect in turn, a tick apart, and each is busy from just
	// after its last call returned, so nearly all are in flight at any time.
	idle, now := make([]time.Duration, s.Clients), time.Duration(0)
	for i := range s.Ops {
		client := i % s.Clients
		now += s.Tick
		op := history.Op{
			Client: history.ClientID(client), Partition: history.Partition(r.IntN(s.Partitions)), Outcome: history.OK,
			Call: idle[client], Return: now + time.Duration(r.IntN(s.Clients))*s.Tick, Offset: history.NoOffset,
		}
		idle[client] = op.Return + 1
		g.perform(op)
	}
	g.finish(now + time.Duration(s.Clients+1)*s.Tick)
	slices.SortStableFunc(g.ops, func(a, b history.Op) int { return cmp.Compare(a.Call, b.Call) })
	return &history.History{Ops: g.ops, PollsOnly: s.FinalReads == 0}
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) perform(op history.Op) {
	switch {
	case g.chance(50):
		g.send(&op)
	case g.chance(g.Latest):
		op.Kind, op.Offset = history.LatestOffset, g.end(op.Partition)
	default:
		g.poll(&op)
	}
	g.ops = append(g.ops, op)
}

func (g *generator) end(p history.Partition) history.Offset {
	if log := g.logs[p]; len(log) > 0 {
		return log[len(log)-1].Offset + 1
	}
	return 0
}

func (g *generator) store(op *history.Op) history.Offset {
	offset := g.FirstOffset
	if end := g.end(op.Partition); end > 0 {
		offset = end - 1 + g.Stride
	}
	if g.chance(g.Gaps) {
		offset += g.Stride
	}
	g.logs[op.Partition] = append(g.logs[op.Partition], history.Record{Offset: offset, Value: op.Value})
	return offset
}

func (g *generator) send(op *history.Op) {
	g.value++
	op.Kind, op.Acks, op.Value = history.Send, history.AcksAll, g.value
	if g.chance(g.Weak) {
		op.Acks = history.Acks(g.IntN(2))
	}
	if g.chance(g.Unknown) {
		op.Outcome, op.Note = history.Info, "REQUEST_TIMED_OUT"
		if g.chance(50) {
			g.store(op)
		}
		return
	}
	offset := g.store(op)
	if g.chance(g.Duplicated) {
		offset = g.store(op)
	}
	if op.Acks != history.AcksNone {
		op.Offset = offset
	}
}

func (g *generator) poll(op *history.Op) {
	log, position := g.logs[op.Partition], &g.positions[op.Client][op.Partition]
	op.Kind, op.Offset = history.Poll, 0
	// With many consumers, each would fall ever further behind the appends that it should race with.
	if behind := len(log) - recordsPerPoll; *position < behind && int(op.Client) < g.Clients {
		*position, op.Link = behind, history.Reassigned
	}
	if *position > 0 {
		op.Offset = log[*position-1].Offset + 1
	}
	op.Records = slices.Clone(log[*position:min(*position+recordsPerPoll, len(log))])
	*position += len(op.Records)
}

func (g *generator) finish(now time.Duration) {
	last := history.Op{Client: history.ClientID(g.Clients), Outcome: history.OK, Offset: history.NoOffset}
	add := func(kind history.Kind, p int, records []history.Record) {
		op := last
		op.Kind, op.Partition, op.Records, op.Call, op.Return = kind, history.Partition(p), slices.Clone(records), now, now+g.Tick
		g.ops, now = append(g.ops, op), now+2*g.Tick
	}
	if g.FinalReads > 0 {
		g.ops = append(g.ops, history.Op{Kind: history.Heal, Outcome: history.OK, Call: now, Return: now, Offset: history.NoOffset})
	}
	const maxPollRecords = 500 // Kafka's default
	for p, log := range g.logs {
		for range g.FinalReads {
			add(history.FinalRead, p, log)
		}
		if g.FinalReads == 0 {
			for records := range slices.Chunk(log, maxPollRecords) {
				add(history.Poll, p, records)
			}
		}
	}
}
