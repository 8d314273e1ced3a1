package sim

import "github.com/ackcheck/ackcheck/cluster"

// Server is one server as an invariant sees it. The invariant must change nothing in it.
type Server[M any] struct {
	ID NodeID
	// Node is what System.Server returned, or nil while the server is down.
	Node Node[M]
	Disk *Disk
}

// inspect takes in whatever has just been done to a node's disk from outside.
func (w *world[M]) inspect(n *Env[M]) {
	w.reportLogs(n)
	if w.system.Invariant != nil {
		w.checkInvariant(n)
	}
}

func (w *world[M]) checkInvariant(changed *Env[M]) {
	if int(changed.id) > w.servers || w.err != nil {
		return
	}
	w.roster = w.roster[:0]
	for id := 1; id <= w.servers; id++ {
		n := &w.nodes[id]
		n.clock = max(n.clock, w.now) // The invariant may ask it the time.
		w.roster = append(w.roster, Server[M]{ID: n.id, Node: n.node, Disk: &n.disk})
	}
	if err := w.system.Invariant(w.roster); err != nil {
		w.err = &cluster.Crash{Reason: "INVARIANT: " + err.Error()}
	}
}
