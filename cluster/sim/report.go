package sim

import (
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// view is what the nodes have reported of a partition. Only the driver and the
// nemesis see it; no node does.
type view struct {
	cluster.PartitionState
	// newest is the record that was last reported as committed.
	newest history.Record
	// reported says that a node names the leader, so that there is no need to guess.
	reported bool
	// exposed holds the ISR members that are known to lack newest.
	exposed scenario.Nodes
	// committed has the value that was last reported at each offset, for a system whose records can be deleted.
	committed []history.Value
	// logs is what each server was last reported to hold.
	logs [][]history.Record
}

func newView(replicas []history.BrokerID) view {
	return view{
		PartitionState: cluster.PartitionState{
			Replicas: replicas, ISR: scenario.Brokers(replicas...), Epoch: history.NoEpoch, HighWatermark: history.NoOffset,
		},
		newest: history.Record{Offset: history.NoOffset},
	}
}

// ReportPartition tells the driver the controller's view of a partition, which
// is what the nemesis aims by. The high watermark in it is ignored.
func (e *Env[M]) ReportPartition(p history.Partition, state cluster.PartitionState) {
	if e.reportsLate() {
		e.reportLater(func() { e.world.setPartition(p, state) })
	} else {
		e.world.setPartition(p, state)
	}
}

func (w *world[M]) setPartition(p history.Partition, state cluster.PartitionState) {
	v := &w.views[p]
	state.HighWatermark = v.HighWatermark
	v.PartitionState, v.reported = state, true
	w.emit(cluster.PartitionChanged).Partition = p
	w.markExposed(p)
}

// ReportLeader tells the driver that this server leads a partition in the given
// epoch or term. It is for systems without a controller, and is optional:
// without it, whichever server last acknowledged a record is taken for the leader.
func (e *Env[M]) ReportLeader(p history.Partition, epoch history.LeaderEpoch) {
	e.world.views[p].reported = true
	if e.reportsLate() {
		e.reportLater(func() { e.world.claimLead(e.id, p, epoch) })
	} else {
		e.world.claimLead(e.id, p, epoch)
	}
}

func (w *world[M]) claimLead(server NodeID, p history.Partition, epoch history.LeaderEpoch) {
	if v := &w.views[p]; epoch > v.Epoch || v.Leader == 0 {
		v.Inferred = false
		w.setLeader(p, history.BrokerID(server), epoch)
	}
}

func (w *world[M]) setLeader(p history.Partition, leader history.BrokerID, epoch history.LeaderEpoch) {
	w.views[p].Leader, w.views[p].Epoch = leader, epoch
	w.emit(cluster.PartitionChanged).Partition = p
}

// forgetLeader stands in for a controller when a leader's process ends.
func (w *world[M]) forgetLeader(n *Env[M]) {
	for p := range w.views {
		if v := &w.views[p]; w.system.Controller == nil && v.Leader == history.BrokerID(n.id) {
			w.setLeader(history.Partition(p), 0, v.Epoch)
		}
	}
}

// ReportCommit tells the driver that this server, as leader, has a record below
// its high watermark. It is optional, and lets the checker tell that a record
// was committed even if no client saw so.
func (e *Env[M]) ReportCommit(p history.Partition, r history.Record) {
	if e.reportsLate() {
		e.reportLater(func() { e.world.commit(e.id, p, r) })
	} else {
		e.world.commit(e.id, p, r)
	}
}

func (w *world[M]) commit(leader NodeID, p history.Partition, r history.Record) {
	v := &w.views[p]
	if v.HighWatermark = r.Offset + 1; r.Offset >= v.newest.Offset {
		v.newest = r
	}
	w.emitCommit(history.BrokerID(leader), p, r)
	if w.impaired > 0 {
		w.markExposed(p)
	}
}

func (w *world[M]) emitCommit(b history.BrokerID, p history.Partition, r history.Record) {
	if v := &w.views[p]; w.system.Operations {
		v.committed = append(v.committed, make([]history.Value, max(0, int(r.Offset)+1-len(v.committed)))...)
		v.committed[r.Offset] = r.Value
	}
	ev := w.emit(cluster.Committed)
	ev.Partition, ev.Broker, ev.Record = p, b, r
}

// ReportReady tells the driver that this server has registered with the
// controller, so that stopping it from now on would be clean.
func (e *Env[M]) ReportReady() { e.ready = true }

// ReportUnclean tells the driver that the controller took a broker's last stop for unclean.
func (e *Env[M]) ReportUnclean(b history.BrokerID) {
	if e.reportsLate() {
		e.reportLater(func() { e.world.emit(cluster.RegisteredUnclean).Broker = b })
	} else {
		e.world.emit(cluster.RegisteredUnclean).Broker = b
	}
}

// Mark says that a rare branch was reached for a partition, on account of the
// broker subject. Searches count marks, aim faults at them, and build on the
// schedules that reach new ones.
func (e *Env[M]) Mark(name string, p history.Partition, subject history.BrokerID) {
	if e.reportsLate() {
		e.reportLater(func() { e.world.reach(name, p, subject) })
	} else {
		e.world.reach(name, p, subject)
	}
}

func (w *world[M]) reach(name string, p history.Partition, subject history.BrokerID) {
	w.mark(name, p, subject)
	w.markExposed(p)
}

func (w *world[M]) mark(name string, p history.Partition, subject history.BrokerID) {
	ev := w.emit(cluster.Marked)
	ev.Mark, ev.Partition, ev.Broker = name, p, subject
}

func (w *world[M]) markExposed(p history.Partition) {
	v := &w.views[p]
	if w.system.Records == nil || w.system.Controller == nil || v.newest.Offset == history.NoOffset {
		return
	}
	known := v.exposed
	v.exposed = 0
	for b := range v.ISR.IDs() {
		w.scratch = w.records(w.scratch[:0], &w.nodes[b], p, v.newest.Offset)
		if len(w.scratch) == 0 || w.scratch[0] != v.newest {
			if v.exposed |= scenario.Brokers(b); !known.Has(b) {
				w.mark(cluster.MarkExposed, p, b)
			}
		}
	}
}

// records reads a server's disk as it is at the world's time.
func (w *world[M]) records(buf []history.Record, n *Env[M], p history.Partition, from history.Offset) []history.Record {
	if n.volumes != nil && n.volumes.lost(p) {
		return buf
	}
	if n.lastChange > w.now {
		n.disk.swapWithPresent()
		defer n.disk.swapWithPresent()
	}
	return w.system.Records(buf, &n.disk, p, from)
}

func (w *world[M]) reportLogs(n *Env[M]) {
	n.dirty = false
	if w.system.Records == nil || n.id == ControllerID || int(n.id) > w.servers {
		return
	}
	if n.lastChange > w.now {
		w.remind(n, n.disk.nextChange())
	}
	for p := range history.Partition(len(w.views)) {
		// A log that only grew shares its memory with the last report of it.
		v := &w.views[p]
		if v.logs == nil {
			v.logs = make([][]history.Record, w.servers+1)
		}
		last := &v.logs[n.id]
		log := *last
		if end := len(log) - 1; end >= 0 {
			w.scratch = w.records(w.scratch[:0], n, p, log[end].Offset)
			if len(w.scratch) == 1 && w.scratch[0] == log[end] {
				continue
			}
		}
		if len(log) > 0 && len(w.scratch) > 0 && w.scratch[0] == log[len(log)-1] {
			log = append(log, w.scratch[1:]...)
		} else {
			log = w.records(nil, n, p, 0)
		}
		if len(log)+len(*last) == 0 {
			continue
		}
		*last = log
		ev := w.emit(cluster.LogChanged)
		ev.Partition, ev.Broker, ev.Log = p, history.BrokerID(n.id), log
	}
}

// emit adds an event for the driver, for the caller to fill in.
func (w *world[M]) emit(kind cluster.EventKind) *cluster.Event {
	w.outbox = append(w.outbox, cluster.Event{})
	ev := &w.outbox[len(w.outbox)-1]
	ev.Kind = kind
	return ev
}
