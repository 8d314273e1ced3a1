package sim

import (
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
)

// ReportLogStart tells the driver that this server deletes the records below an offset. Call it while they
// are still on the disk, and again on becoming leader. It is optional, and lets the checker tell a deleted
// record from a lost one.
func (e *Env[M]) ReportLogStart(p history.Partition, start history.Offset) {
	w, b := e.world, history.BrokerID(e.id)
	if w.views[p].ISR.Has(b) {
		w.showOverwritten(p, start)
	}
	report := func() {
		ev := w.emit(cluster.LogStarts)
		ev.Partition, ev.Broker, ev.Record.Offset = p, b, start
	}
	if e.reportsLate() {
		e.reportLater(report)
	} else {
		report()
	}
}

// showOverwritten reports each record below an offset that a member of the ISR holds in
// place of the one that was committed there. Once they are deleted, no read could show it.
func (w *world[M]) showOverwritten(p history.Partition, below history.Offset) {
	v := &w.views[p]
	below = min(below, history.Offset(len(v.committed)))
	for b := range v.ISR.IDs() {
		w.scratch = w.records(w.scratch[:0], &w.nodes[b], p, 0)
		for _, r := range w.scratch {
			if r.Offset < below && r.Value != v.committed[r.Offset] {
				w.emitCommit(b, p, r)
			}
		}
	}
}

// showOverwrittenInTopic does so for every partition of a topic that is about to be deleted.
func (w *world[M]) showOverwrittenInTopic(member history.Partition) {
	topic, index := w.setup.Scenario.Settings.Locate(member)
	for i := range topic.Partitions {
		p := member + history.Partition(i-index)
		w.showOverwritten(p, w.views[p].HighWatermark)
	}
}
