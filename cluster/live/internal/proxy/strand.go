package proxy

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/internal/broker/wiretap"
	"github.com/ackcheck/ackcheck/internal/cluster/topology"
	"github.com/ackcheck/ackcheck/scenario"
)

// route is what a strand catches one request on. It outlives connections, so
// that the retry passes.
type route struct {
	from, to scenario.Nodes
	traffic  scenario.Traffic
}

// strand is the state of one Strand fault.
type strand struct {
	spent map[route]bool
	cured chan struct{}
}

// catch returns the strand that takes a request, if there is one. It needs n.mu.
func (n *Network) catch(l *link, r wiretap.Request) *strand {
	// A late handshake changes nothing, so it must not use up the fault.
	if r.Key == kmsg.ApiVersions || len(n.strands) == 0 {
		return nil
	}
	if l.requests.lost || n.effectOn(&l.requests).cut {
		return nil
	}
	way := route{from: l.caller, to: l.node, traffic: l.traffic}
	for _, id := range slices.Sorted(maps.Keys(n.strands)) {
		fault := n.faults[id]
		s := n.strands[id]
		if topology.Covers(&fault, way.from, way.to, way.traffic) && !s.spent[way] {
			s.spent[way] = true
			l.stranded = true
			return s
		}
	}
	return nil
}

// hangUp ends the connection, but leaves the node's side open for a stranded request.
func (l *link) hangUp(stranded bool) {
	if stranded {
		_ = l.near.Close()
	} else {
		l.reset()
	}
}

func (l *link) isStranded() bool {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	return l.stranded
}

// awaitCure holds a stranded request, and reports whether it survives the faults in force at its cure.
func (s *stream) awaitCure(m message) bool {
	select {
	case <-m.strand.cured:
		return s.admit(s.stamp(m.frame))
	case <-s.link.ctx.Done():
		return false
	}
}
