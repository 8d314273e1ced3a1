package checker

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ackcheck/ackcheck/history"
)

// Relation says why one transaction comes before another.
type Relation string

// The relations, by Adya's names.
const (
	WriteWrite Relation = "ww"       // the second's record is the next after the first's
	WriteRead  Relation = "wr"       // the second polled a record of the first
	RealTime   Relation = "realtime" // the first succeeded before the second began
)

// Dependency is one step of a cycle, from the transaction of one operation to that of another.
type Dependency struct {
	Relation Relation
	// From and To index History.Ops.
	From, To int
	// Record is the one that To sent or polled. RealTime has none.
	Record history.Record
}

// transactions is the graph of a history's calls. The nodes after those are moments, one at each call.
type transactions struct {
	callOf []callID
	firsts []opID
	edges  []edge
}

func (t *transactions) link(kind edgeKind, from, to opID, r history.Record) {
	if a, b := t.callOf[from], t.callOf[to]; a != b {
		t.edges = append(t.edges, edge{from: node(a), to: node(b), kind: kind, fromOp: from, toOp: to, record: r})
	}
}

// linkTransactions adds the partition's dependencies, and finds the transactions that read their own records.
func (p *partition) linkTransactions() {
	t := p.transactions
	if t == nil {
		return
	}
	previous := noOp
	for position := range p.log {
		at := p.at(position)
		if rec := &p.records[at.record]; rec.send != noOp && !rec.failed && rec.first == p.log[position] {
			if previous != noOp {
				t.link(writeWrite, previous, rec.send, at.Record)
			}
			previous = rec.send
		}
	}
	for _, id := range p.reads {
		writer, own := callID(-1), false
		for _, r := range p.ops[id].Records {
			switch rec := &p.records[p.recordOf(r.Value)]; {
			case rec.send == noOp || rec.sends > 1 || t.callOf[rec.send] == writer:
			case t.callOf[rec.send] != t.callOf[id]:
				if !rec.failed {
					writer = t.callOf[rec.send]
					t.link(writeRead, rec.send, id, r)
				}
			case !own:
				own = true
				p.found(PrecommittedRead, r, rec.send, id)
			}
		}
	}
}

// linkRealTime threads the calls on a chain of moments, which takes three edges for each and not one for each pair.
func (t *transactions) linkRealTime(ops []history.Op) {
	byCall := slices.Clone(t.firsts)
	slices.SortStableFunc(byCall, func(a, b opID) int { return cmp.Compare(ops[a].Call, ops[b].Call) })
	moment := func(i int) node { return node(len(byCall) + i) }
	for i, id := range byCall {
		t.edges = append(t.edges, edge{from: moment(i), to: node(t.callOf[id]), kind: realTime, toOp: id})
		if i > 0 {
			t.edges = append(t.edges, edge{from: moment(i - 1), to: moment(i), kind: realTime})
		}
		next := sort.Search(len(byCall), func(j int) bool { return ops[byCall[j]].Call > ops[id].Return })
		if ops[id].Outcome == history.OK && next < len(byCall) {
			t.edges = append(t.edges, edge{from: node(t.callOf[id]), to: moment(next), kind: realTime, fromOp: id})
		}
	}
}

// checkCycles reports one cycle for each knot of transactions. Kafka interleaves
// the writes of transactions, so Jepsen tolerates any cycle that needs their order.
func (r *run) checkCycles() {
	t := r.transactions
	if t == nil {
		return
	}
	t.linkRealTime(r.history.Ops)
	g := newGraph(2*len(t.firsts), t.edges)
	knotted := make([]bool, 2*len(t.firsts))
	for _, cycle := range g.cycles(writeRead|realTime, writeRead, knotted) {
		r.addCycle(CircularFlow, cycle, false)
	}
	interleaved := !r.options.StrictTransactions
	for _, cycle := range g.cycles(writeRead|writeWrite, writeRead, knotted) {
		r.addCycle(CircularFlow, cycle, interleaved)
	}
	for _, cycle := range g.cycles(writeWrite, writeWrite, make([]bool, len(knotted))) {
		r.addCycle(WriteCycle, cycle, interleaved)
	}
}

func (r *run) addCycle(kind Kind, cycle []edge, tolerated bool) {
	if tolerated && !r.tolerates(kind) {
		if r.report.Tolerated == nil {
			r.report.Tolerated = map[Kind]int{}
		}
		r.report.Tolerated[kind]++
		return
	}
	first, listed := cycle[0], len(r.anomalies)
	a := Anomaly{
		Kind: kind, Partition: r.ops[first.toOp].Partition, Value: first.record.Value, Offset: first.record.Offset,
		Op: int(first.fromOp), Against: int(first.toOp),
	}
	if r.add(a); len(r.anomalies) == listed {
		return
	}
	var steps []Dependency
	for _, e := range cycle {
		if int(e.from) < len(r.transactions.firsts) {
			relation := map[edgeKind]Relation{writeWrite: WriteWrite, writeRead: WriteRead, realTime: RealTime}[e.kind]
			steps = append(steps, Dependency{Relation: relation, From: int(e.fromOp), Record: e.record})
		}
		steps[len(steps)-1].To = int(e.toOp) // The last edge of a way through moments has the last word.
	}
	if r.report.Cycles == nil {
		r.report.Cycles = map[Anomaly][]Dependency{}
	}
	r.report.Cycles[a] = steps
}
