package sim

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
)

// trap is what one strand keeps for one link.
type trap struct {
	fault int // the Action's ID
	link  *link
	since time.Duration
	// caught is the index of the parcel that it holds, or noParcel.
	caught int32
}

const noParcel int32 = -1

// origin is the far end of a connection.
type origin struct {
	peer    NodeID
	channel Channel
}

// Stranded reports whether the event being handled is a request that a
// scenario.Strand held back, whose connection is closed. Answers sent within
// this Step are dropped. A node that would answer in a later Step must remember
// not to, because a Send then goes down the sender's new connection.
func (e *Env[M]) Stranded() bool { return e.closed != nil }

// isClosed reports whether the connection is that of the stranded request being handled.
func (e *Env[M]) isClosed(channel Channel, peer NodeID) bool {
	return e.closed != nil && *e.closed == origin{peer, channel}
}

// discards reports whether a message answers the stranded request being handled.
// It takes a copy, so that the messages of other sends stay off the heap.
//
//go:noinline
func (e *Env[M]) discards(channel Channel, to NodeID, m M) bool {
	w := e.world
	if !e.isClosed(channel, to) || w.system.IsRequest(&m) {
		return false
	}
	if w.setup.Trace != nil {
		answer := Event[M]{Kind: Received, From: e.id, Message: m}
		w.setup.Trace(w.now, w.describe(to, &answer)+" (dropped)")
	}
	return true
}

// strand sets (+1) or opens (-1) a trap on each link.
func (w *world[M]) strand(a *cluster.Action, sign int16) {
	w.impaired += sign
	if sign < 0 {
		w.openTraps(a)
		return
	}
	w.eachLink(a, func(from, to NodeID, channel Channel) {
		l := w.link(from, to, channel)
		l.traps++
		w.traps = append(w.traps, trap{fault: a.ID, link: l, since: w.now, caught: noParcel})
	})
}

// catch holds a parcel if a trap waits for it, and breaks its connection. It
// acts at the far end, so that all that was sent before the request still arrives.
func (w *world[M]) catch(l *link, index int32) bool {
	p := &w.parcels[index]
	n := &w.nodes[p.to]
	if p.Kind != Received || n.node == nil || len(l.held) > 0 {
		return false
	}
	i := slices.IndexFunc(w.traps, func(t trap) bool {
		return t.link == l && t.caught == noParcel && t.since <= p.departs
	})
	if i < 0 || !w.system.IsRequest(&p.Message) {
		return false
	}
	w.traps[i].caught = index
	l.traps--
	p.stranded = true
	p.generation = n.life
	if w.setup.Trace != nil {
		w.setup.Trace(w.now, w.describe(p.to, &p.Event)+" (stranded)")
	}
	w.resetConnection(p.From, p.to, p.Channel, false)
	return true
}

// openTraps sends on what a strand caught, behind all that is in flight on its link.
func (w *world[M]) openTraps(a *cluster.Action) {
	for _, t := range w.traps {
		switch {
		case t.fault != a.ID:
		case t.caught == noParcel:
			t.link.traps--
		default:
			w.parcels[t.caught].departs = w.now
			at := max(t.link.lastArrival, ceil(w.now+t.link.slowBy)) + tick
			w.queue.push(parcelKey(at, t.caught))
		}
	}
	w.traps = slices.DeleteFunc(w.traps, func(t trap) bool { return t.fault == a.ID })
}

// arriveStranded is arrive for a request whose connection is gone, so that
// losing it breaks nothing.
func (w *world[M]) arriveStranded(index int32) {
	p := &w.parcels[index]
	l := p.link
	n := &w.nodes[p.to]
	switch {
	case p.generation != n.life || l.cuts > 0:
		if w.setup.Trace != nil {
			w.traceDrop(p)
		}
		w.release(index)
	case l.stalls > 0:
		l.held = append(l.held, index)
	case n.free():
		w.deliver(n, index)
	default:
		w.postpone(n, parcelKey(0, index))
	}
}

func (w *world[M]) runStranded(n *Env[M], ev *Event[M]) {
	n.closed = &origin{ev.From, ev.Channel}
	w.run(n, ev)
	n.closed = nil
}
