package wiretest

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/ackcheck/ackcheck/cluster/internal/virtual"
)

// pipes is a network in memory, without faults of its own.
type pipes struct {
	mu        sync.Mutex
	listeners map[string]*virtual.Listener
}

func (p *pipes) listen() (net.Listener, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := virtual.Listen(virtual.AddressOf("broker", len(p.listeners)+1, 9092))
	p.listeners[l.Addr().String()] = l
	return l, nil
}

func (p *pipes) dial(ctx context.Context, _, to string) (net.Conn, error) {
	p.mu.Lock()
	l := p.listeners[to]
	p.mu.Unlock()
	if l == nil {
		return nil, fmt.Errorf("%s is no broker of this cluster", to)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	if !l.Offer(far) {
		return nil, net.ErrClosed
	}
	return near, nil
}
