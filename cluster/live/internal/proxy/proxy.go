// Package proxy stands between the parties of a Kafka cluster and breaks their
// links. Every node advertises a proxy's port instead of its own.
package proxy

import (
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/broker/wiretap"
	"github.com/ackcheck/ackcheck/internal/cluster/topology"
	"github.com/ackcheck/ackcheck/scenario"
)

// Fault is a Cut, Stall, Slow, Strand or Reset, with its Delay in real time.
type Fault = cluster.Action

// Hooks are called from the network's own goroutines. Only Failed must be set.
type Hooks struct {
	// Request sees each request before any fault does.
	Request func(from, to scenario.Nodes, r wiretap.Request)
	// OutsideClient, if set, admits any other client id. It sees each of their requests, which it may change in place, and
	// returns what is to see the response once that has passed the faults. An error closes the connection.
	OutsideClient func(connection int, r wiretap.Request) (answered func(frame []byte), err error)
	// Failed is told when faults can no longer be trusted to apply.
	Failed func(error)
}

// Network is a set of proxies under one set of faults.
type Network struct {
	hooks Hooks
	// Voters are the nodes that a quorum's members run on. Set it before Listen.
	Voters  scenario.Nodes
	running sync.WaitGroup

	mu        sync.Mutex
	faults    map[int]Fault
	strands   map[int]*strand // by the id of their fault
	changed   chan struct{}   // closed and replaced whenever faults changes
	listeners []net.Listener
	links     map[*link]struct{}
	accepted  int
	closed    bool
}

// New returns a network with no proxies and no faults.
func New(hooks Hooks) *Network {
	return &Network{
		hooks:   hooks,
		faults:  map[int]Fault{},
		strands: map[int]*strand{},
		changed: make(chan struct{}),
		links:   map[*link]struct{}{},
	}
}

// Listen opens a proxy on loopback for the end of a link that listens at upstream, and
// returns the address to advertise.
func (n *Network) Listen(node scenario.Nodes, upstream string) (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("opening a proxy on loopback: %w", err)
	}
	n.mu.Lock()
	n.listeners = append(n.listeners, listener)
	n.mu.Unlock()
	n.running.Go(func() { n.accept(listener, node, upstream) })
	return listener.Addr().String(), nil
}

func (n *Network) accept(listener net.Listener, node scenario.Nodes, upstream string) {
	for {
		conn, err := listener.Accept()
		n.mu.Lock()
		closed := n.closed
		if err == nil {
			l := newLink(n, conn, node, upstream)
			if closed {
				l.reset()
			} else {
				n.links[l] = struct{}{}
				n.running.Go(l.serve)
			}
		}
		n.mu.Unlock()
		if closed {
			return
		}
		if err != nil {
			n.hooks.Failed(fmt.Errorf("a proxy stopped accepting connections: %w", err))
			return
		}
	}
}

// Apply puts a fault in force until Cure is called with the same id. A Reset
// acts once and needs no cure.
func (n *Network) Apply(id int, f Fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if f.Do == scenario.Strand {
		n.strands[id] = &strand{spent: map[route]bool{}, cured: make(chan struct{})}
	}
	if f.Do != scenario.Reset {
		n.faults[id] = f
		n.wake()
		return
	}
	for l := range n.links {
		if topology.Covers(&f, l.caller, l.node, l.traffic) || topology.Covers(&f, l.node, l.caller, l.traffic) {
			l.hangUp(l.stranded)
		}
	}
}

// Cure ends a fault. A connection that lost a message is reset once no cut
// covers it, since TCP cannot go on after a gap.
func (n *Network) Cure(id int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.faults, id)
	if s := n.strands[id]; s != nil {
		close(s.cured)
		delete(n.strands, id)
	}
	n.wake()
	for l := range n.links {
		if l.requests.lost && !n.effectOn(&l.requests).cut {
			l.reset()
		}
		if l.responses.lost && !n.effectOn(&l.responses).cut {
			l.hangUp(l.stranded)
		}
	}
}

// Close ends every connection and frees every port.
func (n *Network) Close() {
	n.mu.Lock()
	n.closed = true
	for _, listener := range n.listeners {
		_ = listener.Close()
	}
	for l := range n.links {
		l.reset()
	}
	n.mu.Unlock()
	n.running.Wait()
}

func (n *Network) wake() {
	close(n.changed)
	n.changed = make(chan struct{})
}

// effect is what the faults in force do to a stream.
type effect struct {
	cut, stalled bool
	delay        time.Duration
}

// effectOn needs n.mu.
func (n *Network) effectOn(s *stream) effect {
	from, to := s.link.caller, s.link.node
	if s == &s.link.responses {
		from, to = to, from
	}
	var e effect
	for _, f := range n.faults {
		if topology.Covers(&f, from, to, s.link.traffic) {
			e.cut = e.cut || f.Do == scenario.Cut
			e.stalled = e.stalled || f.Do == scenario.Stall
			if f.Do == scenario.Slow {
				e.delay += f.Delay
			}
		}
	}
	return e
}
