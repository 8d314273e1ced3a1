package sim

import "github.com/ackcheck/ackcheck/cluster"

// This file hands each event to its node, at once or from the node's backlog.

// runUntilNews handles the keys below end, until there is something to tell the driver.
func (w *world[M]) runUntilNews(end key) {
	defer w.recoverCrash(&w.err)
	for k := w.queue.first(); k < end && len(w.outbox) == 0 && w.err == nil; k = w.queue.first() {
		w.queue.dropFirst()
		w.now = k.time()
		if k.isTimer() {
			w.expire(&w.nodes[k.node()], k)
			continue
		}
		index := k.parcel()
		p := &w.net.parcels[index]
		if n := &w.nodes[p.to]; p.unhindered() && n.node != nil && n.free() {
			w.run(n, &p.Event)
			w.net.release(index)
		} else {
			w.arrive(index)
		}
	}
}

// arrive handles a parcel's queue entry.
func (w *world[M]) arrive(index int32) {
	p := &w.net.parcels[index]
	switch f, n := p.action, &w.nodes[p.to]; {
	case f != nil && !p.cancelled:
		p.action = nil
		w.net.release(index)
		f()
	case !w.net.admits(index):
	case n.free():
		w.deliver(n, index)
	default:
		n.postpone(parcelKey(0, index))
	}
}

func (w *world[M]) deliver(n *Env[M], index int32) {
	p := &w.net.parcels[index]
	switch p.Kind {
	case Disconnected:
		if back := p.link.back; back.sending < p.generation {
			back.sending = p.generation
			w.run(n, &p.Event)
		}
	case Append, Read:
		w.serve(n, &p.Event)
	default:
		if p.stranded {
			w.runStranded(n, &p.Event)
		} else {
			w.run(n, &p.Event)
		}
	}
	w.net.release(index)
}

func (w *world[M]) runStranded(n *Env[M], ev *Event[M]) {
	n.closed = &origin{ev.From, ev.Channel}
	w.run(n, ev)
	n.closed = nil
}

// expire handles a timer's queue entry.
func (w *world[M]) expire(n *Env[M], k key) {
	id := k.timer()
	if id == reportTimer {
		n.tellDue()
		w.reportLogs(n)
	}
	switch {
	case n.timers.has(id):
		due := n.timers.expire(id)
		if due && n.free() {
			w.fire(n, id)
		} else if due {
			n.postpone(k)
		}
	case id == wakeTimer && n.wakeAt == w.now:
		w.wake(n)
	case id == bootTimer && n.bootAt == w.now && !n.paused:
		w.boot(n)
	}
	if id == bootTimer && w.quorum != nil {
		w.quorum.review()
	}
}

func (w *world[M]) fire(n *Env[M], id TimerID) {
	if !n.timers.fire(id) {
		return
	}
	if n.timers.looping() {
		w.runaway("%s is in an endless timer loop: 50,000 timers fired within one simulated second", n.id)
	}
	ev := w.localEvent(Fired)
	ev.Timer = id
	w.run(n, ev)
}

func (w *world[M]) localEvent(kind EventKind) *Event[M] {
	w.local.Kind = kind
	return &w.local
}

// run gives one event to a node that is free to take it.
func (w *world[M]) run(n *Env[M], ev *Event[M]) {
	w.current, n.clock = n.id, w.now
	if w.observed {
		w.observe(n, ev)
	}
	n.node.Step(ev)
	if n.dirty && w.setup.WatchLogs {
		w.reportLogs(n)
	}
	if w.system.Invariant != nil {
		w.checkInvariant(n)
	}
	w.events++
	if w.events&0xffff == 0 {
		w.checkLimits()
	}
}

func (w *world[M]) observe(n *Env[M], ev *Event[M]) {
	if w.setup.Trace != nil {
		w.traceEvent(n, ev)
	}
	if w.heard != nil {
		w.hear(n.id, ev)
	}
}

func (w *world[M]) checkLimits() {
	if w.err != nil {
		return
	}
	w.err = w.ctx.Err()
	if w.events > maxEvents {
		w.runaway("the run passed its limit of 200,000,000 events, the last on %s", w.current)
	}
}

// command hands the node an event from outside the network.
func (e *Env[M]) command(kind EventKind, a cluster.Action) {
	if e.node != nil {
		index, p := e.world.net.newParcel(e.id, e.id, kind)
		p.Action = &a
		e.postpone(parcelKey(0, index))
	}
}

// postpone keeps an event that the node cannot take now.
func (e *Env[M]) postpone(k key) {
	e.backlog = append(e.backlog, k)
	e.scheduleWake()
}

func (e *Env[M]) scheduleWake() {
	if w := e.world; e.wakeAt == 0 && !e.paused && len(e.backlog) > 0 {
		e.wakeAt = w.schedule(max(e.clock, w.now+tick), e.id, wakeTimer)
	}
}

// wake hands over one postponed event, so that a fault can land between any two.
func (w *world[M]) wake(n *Env[M]) {
	n.wakeAt = 0
	if !n.paused && !n.blocked() && len(n.backlog) > 0 {
		k := n.backlog[0]
		if len(n.backlog) <= 64 { // Shifting a short one keeps its memory.
			n.backlog = n.backlog[:copy(n.backlog, n.backlog[1:])]
		} else {
			n.backlog = n.backlog[1:]
		}
		if k.isTimer() {
			w.fire(n, k.timer())
		} else {
			w.deliver(n, k.parcel())
		}
	}
	n.scheduleWake()
}
