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
func (net *network[M]) connectionless(a, b NodeID) bool {
	return net.datagrams && int(max(a, b)) <= net.servers
}

// disturb starts (+1) or ends (-1) a fault on single datagrams.
func (net *network[M]) disturb(a *cluster.Action, sign int16) {
	if sign < 0 {
		net.mishaps = slices.DeleteFunc(net.mishaps, func(m mishap) bool { return m.ID == a.ID })
		return
	}
	fault := *a
	net.eachLink(a, func(from, to NodeID, channel Channel) {
		net.mishaps = append(net.mishaps, mishap{&fault, net.link(from, to, channel)})
	})
}

// sendDatagram lets each fault on the link draw for itself. With none, datagrams keep their order.
func (net *network[M]) sendDatagram(from *Env[M], to NodeID, channel Channel, m M) {
	if to < 0 || channel >= channels {
		panic(noSuchLink)
	}
	net.prepare(from.id, to, channel)
	l := net.link(from.id, to, channel)
	var late time.Duration
	dropped := false
	for _, f := range net.mishaps {
		if f.link != l || l.rand.N(int(100*scenario.Percent)) >= int(f.Rate) {
			continue
		}
		from.hitOnce(f.Do)
		switch f.Do {
		case scenario.Drop:
			dropped = true
		case scenario.Duplicate:
			net.postDatagram(from, to, channel, m, l.rand.Between(tick, max(tick, f.Delay)))
		default:
			late += l.rand.Between(tick, max(tick, f.Delay))
		}
	}
	if !dropped {
		net.postDatagram(from, to, channel, m, late)
	} else if net.setup.Trace != nil {
		net.traceFate(to, &Event[M]{From: from.id, Message: m}, "dropped")
	}
}

func (net *network[M]) postDatagram(from *Env[M], to NodeID, channel Channel, m M, late time.Duration) {
	l := net.link(from.id, to, channel)
	inOrder, slowBy := l.lastArrival, l.slowBy
	l.slowBy += late
	p := net.post(from, to, channel, Received)
	l.slowBy = slowBy
	if late > 0 { // It holds up no other.
		l.lastArrival, p.transit, p.astray = inOrder, p.transit+late, true
	}
	p.Message, p.datagram = m, true
	if from.copier != nil {
		from.seal(p)
	}
}
