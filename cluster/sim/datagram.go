package sim

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/scenario"
)

// mishap is a fault on single datagrams, on one link.
type mishap struct {
	*cluster.Action
	link *link
}

// connectionless reports whether two nodes talk in datagrams. Clients never do.
func (w *world[M]) connectionless(a, b NodeID) bool {
	return w.datagrams && int(max(a, b)) <= w.servers
}

// disturb starts (+1) or ends (-1) a fault on single datagrams.
func (w *world[M]) disturb(a *cluster.Action, sign int16) {
	if sign < 0 {
		w.mishaps = slices.DeleteFunc(w.mishaps, func(m mishap) bool { return m.ID == a.ID })
		return
	}
	fault := *a
	w.eachLink(a, func(from, to NodeID, channel Channel) {
		w.mishaps = append(w.mishaps, mishap{&fault, w.link(from, to, channel)})
	})
}

// sendDatagram lets each fault on the link draw for itself. With none, datagrams keep their order.
func (w *world[M]) sendDatagram(from *Env[M], to NodeID, channel Channel, m M) {
	if to < 0 || channel >= channels {
		panic(noSuchLink)
	}
	w.prepare(from.id, to, channel)
	l := w.link(from.id, to, channel)
	var late time.Duration
	dropped := false
	for _, f := range w.mishaps {
		if f.link != l || l.rand.N(int(100*scenario.Percent)) >= int(f.Rate) {
			continue
		}
		w.hitOnce(from, f.Do)
		switch f.Do {
		case scenario.Drop:
			dropped = true
		case scenario.Duplicate:
			w.postDatagram(from, to, channel, m, l.rand.Between(tick, max(tick, f.Delay)))
		default:
			late += l.rand.Between(tick, max(tick, f.Delay))
		}
	}
	if !dropped {
		w.postDatagram(from, to, channel, m, late)
	} else if w.setup.Trace != nil {
		w.traceDrop(&parcel[M]{Event: Event[M]{From: from.id, Message: m}, to: to})
	}
}

func (w *world[M]) postDatagram(from *Env[M], to NodeID, channel Channel, m M, late time.Duration) {
	l := w.link(from.id, to, channel)
	inOrder, slowBy := l.lastArrival, l.slowBy
	l.slowBy += late
	p := w.post(from, to, channel, Received)
	if l.slowBy = slowBy; late > 0 { // It holds up no other.
		l.lastArrival, p.transit, p.astray = inOrder, p.transit+late, true
	}
	p.Message, p.datagram = m, true
	if w.copier != nil {
		w.seal(p)
	}
}

// arriveDatagram hands it to whichever process runs there now, if any does.
func (w *world[M]) arriveDatagram(index int32) {
	p := &w.parcels[index]
	switch l, n := p.link, &w.nodes[p.to]; {
	case l.cuts == 0 && l.stalls > 0:
		l.held = append(l.held, index)
	case l.cuts > 0 || n.node == nil:
		if w.setup.Trace != nil {
			w.traceDrop(p)
		}
		w.release(index)
	case n.free():
		w.deliver(n, index)
	default:
		w.postpone(n, parcelKey(0, index))
	}
}
