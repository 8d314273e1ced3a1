package proxy

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/ackcheck/ackcheck/internal/broker/wiretap"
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
	number   int
	// awaited has what is to see each response to an outside client, by its correlation id.
	awaited sync.Map

	// These are guarded by network.mu.
	caller              scenario.Nodes
	traffic             scenario.Traffic
	requests, responses stream
	// stranded says that the caller's side is closing, and the node's is to stay open.
	stranded bool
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
	sent  time.Time
	// delay is what the slow faults in force added when it was sent.
	delay time.Duration
	// strand, when set, holds the message until its cure.
	strand *strand
}

func newLink(n *Network, near net.Conn, node scenario.Nodes, upstream string) *link {
	n.accepted++
	l := &link{network: n, node: node, upstream: upstream, near: near, number: n.accepted}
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
		frame, err := wiretap.ReadFrame(l.near, maxFrame)
		if err != nil {
			return
		}
		request, ok := wiretap.ParseRequest(frame)
		if !ok {
			return
		}
		caller := scenario.Clients
		if l.network.hooks.OutsideClient != nil && isOutsideClient(request.ClientID, l.node) {
			if l.overhear(request) != nil {
				return
			}
		} else if caller, err = callerOf(request.ClientID, l.network.Voters); err != nil {
			l.network.hooks.Failed(err)
			return
		}
		l.network.mu.Lock()
		l.caller = caller
		if traffic := trafficOf(l.node, request); traffic != scenario.AllTraffic {
			l.traffic = traffic
		}
		caught := l.network.catch(l, request)
		l.network.mu.Unlock()
		if hook := l.network.hooks.Request; hook != nil {
			hook(caller, l.node, request)
		}
		if caught != nil {
			l.responses.push(nil) // The caller reads no further, so it never sees the answer.
			l.requests.enqueue(message{frame: frame, strand: caught})
			return
		}
		l.requests.push(frame)
	}
}

func (l *link) overhear(r wiretap.Request) error {
	answered, err := l.network.hooks.OutsideClient(l.number, r)
	if answered != nil {
		l.awaited.Store(r.Correlation, answered)
	}
	return err
}

// writeRequests dials only once a request has passed the faults, so that a
// caller who is cut off cannot tell whether the node is up.
func (l *link) writeRequests() {
	m := l.requests.pop()
	if m.frame == nil {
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
	for ; m.frame != nil; m = l.requests.pop() {
		// Waiting after the dial keeps the request from reaching the node's next process.
		if m.strand != nil && !l.requests.awaitCure(m) {
			return
		}
		if _, err := far.Write(m.frame); err != nil {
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
	for {
		frame, err := wiretap.ReadFrame(far, maxFrame)
		if err != nil {
			break
		}
		l.responses.push(frame)
	}
	if l.isStranded() {
		l.reset()
	} else {
		l.responses.push(nil)
	}
}

func (l *link) writeResponses() {
	for m := l.responses.pop(); m.frame != nil; m = l.responses.pop() {
		header := kbin.Reader{Src: m.frame[4:]}
		if answered, ok := l.awaited.LoadAndDelete(header.Int32()); ok {
			answered.(func([]byte))(m.frame)
		}
		if _, err := l.near.Write(m.frame); err != nil {
			break
		}
	}
	l.hangUp(l.isStranded())
}

func (s *stream) push(frame []byte) { s.enqueue(s.stamp(frame)) }

// stamp makes a message that is sent now.
func (s *stream) stamp(frame []byte) message {
	n := s.link.network
	n.mu.Lock()
	defer n.mu.Unlock()
	return message{frame: frame, sent: time.Now(), delay: n.effectOn(s).delay}
}

func (s *stream) enqueue(m message) {
	select {
	case s.queue <- m:
	case <-s.link.ctx.Done():
	}
}

// pop returns the next message that the faults let through, which has no frame at the end.
func (s *stream) pop() message {
	for {
		select {
		case m := <-s.queue:
			if s.admit(m) {
				return m
			}
		case <-s.link.ctx.Done():
			return message{}
		}
	}
}

// drain discards what is left, so that the sender never blocks on a dead node.
func (s *stream) drain() {
	for m := s.pop(); m.frame != nil; {
		m = s.pop()
	}
}

// awaitDelay waits no longer than the slow faults still in force demand. It
// returns false if the link ends first.
func (s *stream) awaitDelay(m message) bool {
	n := s.link.network
	for m.delay > 0 {
		n.mu.Lock()
		m.delay = min(m.delay, n.effectOn(s).delay)
		changed := n.changed
		n.mu.Unlock()
		select {
		case <-time.After(time.Until(m.sent.Add(m.delay))):
			return true
		case <-changed:
		case <-s.link.ctx.Done():
			return false
		}
	}
	return true
}

// admit waits out delays and stalls, and reports whether the message survives.
func (s *stream) admit(m message) bool {
	n, done := s.link.network, s.link.ctx.Done()
	if !s.awaitDelay(m) {
		return false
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
