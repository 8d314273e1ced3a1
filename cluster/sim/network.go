package sim

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/cluster/topology"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// parcel is an event on its way to a node.
type parcel[M any] struct {
	Event[M]
	to NodeID
	// link is the one that it travels on, unless it is an action or a command.
	link *link
	// generation is that of the connection it was sent on. A Disconnected
	// notice carries the generation that follows, and a stranded request the life
	// of its receiver.
	generation uint32
	// departs is later than the time of sending if the sender first waited for
	// its disk. A crash before then takes the parcel back.
	departs time.Duration
	// transit is how long it takes on a link that is not slowed.
	transit   time.Duration
	cancelled bool
	stranded  bool
	// A datagram belongs to no connection. One that is astray keeps no order either.
	datagram, astray bool
	// nextFree chains the parcels that are not in use.
	nextFree int32
	// action, when set, is run in place of a delivery.
	action func()
}

// link is one direction of a connection. A reset starts a new generation, which
// each end moves to when it is told, so nothing is delivered after a gap.
type link struct {
	back        *link // the other direction, once this one is used
	rand        rng.Rand
	lastArrival time.Duration
	slowBy      time.Duration
	held        []int32
	sending     uint32 // the generation that the sender believes in
	floor       uint32 // older generations are dropped
	cuts        int16
	stalls      int16
	traps       int16 // how many strands wait for a request
	broken      bool  // something was dropped, and neither end knows yet
}

func (l *link) used() bool { return l.back != nil }

func (w *world[M]) link(from, to NodeID, channel Channel) *link {
	return &w.nodes[from].links[to][channel]
}

func (w *world[M]) newParcel(from, to NodeID, kind EventKind) (int32, *parcel[M]) {
	if w.free == noParcel {
		w.addParcel(from)
	}
	return w.takeFree(from, to, kind)
}

func (w *world[M]) takeFree(from, to NodeID, kind EventKind) (int32, *parcel[M]) {
	index := w.free
	p := &w.parcels[index]
	w.free = p.nextFree
	p.Kind, p.From, p.to = kind, from, to
	p.cancelled, p.stranded, p.datagram, p.astray = false, false, false, false
	return index, p
}

func (w *world[M]) addParcel(from NodeID) {
	switch len(w.parcels) {
	case maxParcels:
		w.runaway("%s is in a message storm: more than 262,144 messages are in flight", from)
	case 2 * maxParcels:
		panic("sim: one Step is sending messages without end")
	}
	w.free = int32(len(w.parcels))
	w.parcels = append(w.parcels, parcel[M]{nextFree: noParcel})
}

func (w *world[M]) release(index int32) {
	p := &w.parcels[index]
	p.departs, p.nextFree = 0, w.free
	w.free = index
}

const noSuchLink = "sim: send to a node or on a channel that does not exist"

// post puts a parcel on a link, for the caller to fill in.
func (w *world[M]) post(from *Env[M], to NodeID, channel Channel, kind EventKind) *parcel[M] {
	if uint(to) >= uint(len(from.links)) || channel >= channels {
		panic(noSuchLink)
	}
	l := &from.links[to][channel]
	if !l.used() || w.free == noParcel {
		w.prepare(from.id, to, channel)
	}
	index, p := w.takeFree(from.id, to, kind)
	p.Channel, p.generation, p.departs = channel, l.sending, max(from.clock, w.now)
	p.link = l
	// A delay is mostly near the world's latency.
	bits := l.rand.Uint64()
	p.transit = w.latency + w.latency*time.Duration(bits&0xff)>>8
	if bits>>8&0x3f == 0 && w.started {
		p.transit += l.hiccup(bits>>14&0xf == 0)
	}
	k := parcelKey(max(l.lastArrival+tick, p.departs+l.slowBy+p.transit), index)
	l.lastArrival = k.time()
	w.queue.push(k)
	return p
}

// prepare does what post rarely needs: it readies the link, and a free parcel.
func (w *world[M]) prepare(from, to NodeID, channel Channel) {
	if l := w.link(from, to, channel); !l.used() {
		l.back = w.link(to, from, channel)
		l.rand = rng.New(w.setup.Scenario.Seed, streamLink, uint64(from)<<16|uint64(to)<<8|uint64(channel))
	}
	if w.free == noParcel {
		w.addParcel(from)
	}
}

// hiccup is the tail of a link's delays, of up to a second. Longer ones are the nemesis's business.
func (l *link) hiccup(long bool) time.Duration {
	if long {
		return l.rand.LogBetween(64*time.Millisecond, time.Second)
	}
	return l.rand.LogBetween(time.Millisecond, 64*time.Millisecond)
}

// later runs f when the node's clock is reached, unless the node crashes first.
func (w *world[M]) later(n *Env[M], f func()) {
	index, p := w.newParcel(n.id, n.id, Command)
	p.action, p.departs = f, ceil(max(n.clock, w.now+tick))
	w.queue.push(parcelKey(p.departs, index))
}

// unhindered reports whether a parcel is a plain message on a sound link, as
// most are. For those, arrive has nothing to decide.
func (p *parcel[M]) unhindered() bool {
	l := p.link
	return p.Kind == Received && !p.cancelled && !p.stranded &&
		l.cuts|l.stalls|l.traps == 0 && p.generation >= max(l.floor, l.back.sending)
}

// arrive decides the fate of a parcel at the far end of its link.
func (w *world[M]) arrive(index int32) {
	p := &w.parcels[index]
	if f := p.action; f != nil || p.cancelled {
		p.action = nil
		w.release(index)
		if !p.cancelled {
			f()
		}
		return
	}
	if p.stranded {
		w.arriveStranded(index)
		return
	}
	if p.datagram {
		w.arriveDatagram(index)
		return
	}
	l, n := p.link, &w.nodes[p.to]
	switch {
	case p.generation < l.floor:
	case p.Kind != Disconnected && p.generation < l.back.sending:
		// Its connection ended before the receiver started, so an answer would go to the wrong process.
	case l.cuts > 0:
		l.broken = true
	case l.traps > 0 && w.catch(l, index):
		return
	case l.stalls > 0:
		l.held = append(l.held, index)
		return
	case n.poweredOff:
		l.broken = true
	case n.node == nil:
		if p.Kind != Disconnected {
			w.resetConnection(p.to, p.From, p.Channel, false)
		}
	case n.free():
		w.deliver(n, index)
		return
	default:
		w.postpone(n, parcelKey(0, index))
		return
	}
	if w.setup.Trace != nil && w.parcels[index].Kind != Disconnected {
		w.traceDrop(&w.parcels[index])
	}
	w.release(index)
}

func (w *world[M]) deliver(n *Env[M], index int32) {
	p := &w.parcels[index]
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
	w.release(index)
}

// resetConnection breaks a connection and tells both ends. With linger, what a
// has already sent still arrives, as when a kernel outlives its process.
func (w *world[M]) resetConnection(a, b NodeID, channel Channel, linger bool) {
	out, in := w.link(a, b, channel), w.link(b, a, channel)
	if !out.used() && !in.used() || w.connectionless(a, b) {
		return
	}
	generation := max(out.floor, in.floor) + 1
	in.floor, in.broken = generation, false
	if !linger || out.broken {
		out.floor, out.broken = generation, false
	}
	w.notify(a, b, channel, generation)
	w.notify(b, a, channel, generation)
}

func (w *world[M]) notify(from, to NodeID, channel Channel, generation uint32) {
	if sender := &w.nodes[from]; sender.poweredOff {
		w.link(from, to, channel).broken = true
	} else {
		w.post(sender, to, channel, Disconnected).generation = generation
	}
}

// eachLink calls f for every link that a network fault covers.
func (w *world[M]) eachLink(a *cluster.Action, f func(from, to NodeID, channel Channel)) {
	for near := range NodeID(len(w.nodes)) {
		if !topology.Near(a, w.member(near)) {
			continue
		}
		for far := range NodeID(len(w.nodes)) {
			if !topology.Far(a, w.member(far)) {
				continue
			}
			for channel, traffic := range [channels]scenario.Traffic{scenario.Data, scenario.Heartbeats, scenario.Metadata, scenario.Proposals} {
				if a.Traffic != scenario.AllTraffic && a.Traffic != traffic {
					continue
				}
				if a.Direction != scenario.Inbound {
					f(near, far, Channel(channel))
				}
				if a.Direction != scenario.Outbound {
					f(far, near, Channel(channel))
				}
			}
		}
	}
}

func (w *world[M]) member(id NodeID) scenario.Nodes {
	switch {
	case int(id) > w.servers:
		return scenario.Clients
	case id == ControllerID && w.quorum != nil:
		return scenario.Controller | w.quorum.host
	default:
		return 1 << id
	}
}

// impair starts (+1) or ends (-1) a network fault.
func (w *world[M]) impair(a *cluster.Action, sign int16) {
	w.impaired += sign
	w.burden(a, sign)
	if sign < 0 {
		w.eachLink(a, w.reopen)
	}
	if sign < 0 && a.Do == scenario.Slow {
		w.retime()
	}
}

// burden puts a fault on the links that it covers (+1), or takes it off (-1).
func (w *world[M]) burden(a *cluster.Action, sign int16) {
	w.eachLink(a, func(from, to NodeID, channel Channel) {
		switch l := w.link(from, to, channel); a.Do {
		case scenario.Cut:
			l.cuts += sign
		case scenario.Stall:
			l.stalls += sign
		case scenario.Slow:
			l.slowBy += time.Duration(sign) * a.Delay
		case scenario.Reset:
			w.resetConnection(from, to, channel, false)
		}
	})
}

// retime brings forward the parcels in flight that have lost a reason to be
// late, and keeps each link's order. It draws nothing.
func (w *world[M]) retime() {
	for i := range w.links {
		for channel := range channels {
			l := &w.links[i][channel]
			l.lastArrival = min(l.lastArrival, w.now)
		}
	}
	w.queue.rekey(func(k key) key {
		if k.isTimer() {
			return k
		}
		return parcelKey(w.earliest(&w.parcels[k.parcel()], k.time()), k.parcel())
	})
}

// earliest books the soonest arrival of a parcel, which is never later than it was.
func (w *world[M]) earliest(p *parcel[M], was time.Duration) time.Duration {
	switch {
	case p.cancelled:
		return was
	case p.action != nil:
		return ceil(p.departs)
	}
	l := p.link
	at := ceil(max(w.now, p.departs+l.slowBy) + p.transit)
	at = min(was, max(at, l.lastArrival+tick))
	if !p.stranded && !p.astray {
		l.lastArrival = at
	}
	return at
}

// reopen lets a link that is no longer blocked catch up.
func (w *world[M]) reopen(from, to NodeID, channel Channel) {
	l := w.link(from, to, channel)
	if l.cuts == 0 && l.broken {
		w.resetConnection(from, to, channel, false)
	}
	if l.stalls > 0 || len(l.held) == 0 {
		return
	}
	// Held parcels go through the backlog, so that no node runs inside a cure.
	n, held := &w.nodes[to], l.held
	paused := n.paused
	n.paused, l.held = true, nil
	for _, index := range held {
		w.arrive(index)
	}
	n.paused = paused
	w.scheduleWake(n)
}
