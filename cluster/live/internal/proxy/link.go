package proxy

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// backlog is how many messages a stalled stream holds before its sender blocks.
const backlog = 256

// link is one caller's connection to a node.
type link struct {
	network  *Network
	node     scenario.Nodes
	upstream string
	near     net.Conn
	ctx      context.Context
	reset    context.CancelFunc
	running  sync.WaitGroup

	// These are guarded by network.mu.
	caller              scenario.Nodes
	traffic             scenario.Traffic
	requests, responses stream
}

// stream is one direction of a link.
type stream struct {
	link  *link
	queue chan message
	lost  bool
}

// message is a frame, or with none the end of the stream, which faults hold
// back like any other.
type message struct {
	frame []byte
	due   time.Time
}

func newLink(n *Network, near net.Conn, node scenario.Nodes, upstream string) *link {
	l := &link{network: n, node: node, upstream: upstream, near: near}
	l.ctx, l.reset = context.WithCancel(context.Background())
	l.requests = stream{link: l, queue: make(chan message, backlog)}
	l.responses = stream{link: l, queue: make(chan message, backlog)}
	return l
}

func (l *link) serve() {
	l.running.Go(l.readRequests)
	l.running.Go(l.writeRequests)
	l.running.Go(l.writeResponses)
	<-l.ctx.Done()
	_ = l.near.Close()
	l.running.Wait()
	l.network.mu.Lock()
	delete(l.network.links, l)
	l.network.mu.Unlock()
}

func (l *link) readRequests() {
	defer l.requests.push(nil)
	for {
		frame, err := readFrame(l.near)
		if err != nil {
			return
		}
		request, ok := ParseRequest(frame)
		if !ok {
			return
		}
		caller, err := callerOf(request.ClientID)
		if err != nil {
			l.network.hooks.Failed(err)
			return
		}
		l.network.mu.Lock()
		l.caller = caller
		if traffic := trafficOf(l.node, request); traffic != scenario.AllTraffic {
			l.traffic = traffic
		}
		l.network.mu.Unlock()
		if hook := l.network.hooks.Request; hook != nil {
			hook(caller, l.node, request)
		}
		l.requests.push(frame)
	}
}

// writeRequests dials only once a request has passed the faults, so that a
// caller who is cut off cannot tell whether the node is up.
func (l *link) writeRequests() {
	frame := l.requests.pop()
	if frame == nil {
		l.reset()
		return
	}
	var dialer net.Dialer
	far, err := dialer.DialContext(l.ctx, "tcp4", l.upstream)
	if err != nil {
		l.responses.push(nil)
		l.requests.drain()
		return
	}
	l.running.Go(func() { l.readResponses(far) })
	l.running.Go(func() {
		<-l.ctx.Done()
		_ = far.Close()
	})
	for ; frame != nil; frame = l.requests.pop() {
		if _, err := far.Write(frame); err != nil {
			l.requests.drain() // readResponses passes the failure on
			return
		}
	}
	// A half close lets the node read what it was sent, which matters to acks=0.
	if tcp, ok := far.(*net.TCPConn); !ok || tcp.CloseWrite() != nil {
		l.reset()
	}
}

func (l *link) readResponses(far net.Conn) {
	defer l.responses.push(nil)
	for {
		frame, err := readFrame(far)
		if err != nil {
			return
		}
		l.responses.push(frame)
	}
}

func (l *link) writeResponses() {
	defer l.reset()
	for frame := l.responses.pop(); frame != nil; frame = l.responses.pop() {
		if _, err := l.near.Write(frame); err != nil {
			return
		}
	}
}

func (s *stream) push(frame []byte) {
	n := s.link.network
	n.mu.Lock()
	due := time.Now().Add(n.effectOn(s).delay)
	n.mu.Unlock()
	select {
	case s.queue <- message{frame, due}:
	case <-s.link.ctx.Done():
	}
}

// pop returns the next frame that the faults let through, or nil at the end.
func (s *stream) pop() []byte {
	for {
		select {
		case m := <-s.queue:
			if s.admit(m) {
				return m.frame
			}
		case <-s.link.ctx.Done():
			return nil
		}
	}
}

// drain discards what is left, so that the sender never blocks on a dead node.
func (s *stream) drain() {
	for frame := s.pop(); frame != nil; {
		frame = s.pop()
	}
}

// admit waits out delays and stalls, and reports whether the message survives.
func (s *stream) admit(m message) bool {
	n, done := s.link.network, s.link.ctx.Done()
	if wait := time.Until(m.due); wait > 0 {
		select {
		case <-time.After(wait):
		case <-done:
			return false
		}
	}
	for {
		n.mu.Lock()
		e, changed := n.effectOn(s), n.changed
		s.lost = s.lost || e.cut
		lost := s.lost || s.link.ctx.Err() != nil
		n.mu.Unlock()
		if lost || !e.stalled {
			return !lost
		}
		select {
		case <-changed:
		case <-done:
			return false
		}
	}
}
