package virtual

import (
	"fmt"
	"net"
	"sync"
)

// backlog is how many connections may wait to be accepted.
const backlog = 128

// Address is that of a network in memory, since a bubble's clock stands still while anything waits on a real socket.
type Address string

// AddressOf gives a name under .invalid, which resolves nowhere if a program forgets to use its dialer.
func AddressOf(noun string, n, port int) Address {
	return Address(fmt.Sprintf("%s-%d.invalid:%d", noun, n, port))
}

// Network is "tcp", which libraries expect.
func (Address) Network() string { return "tcp" }

func (a Address) String() string { return string(a) }

// Listener accepts the connections that it is offered.
type Listener struct {
	address Address
	waiting chan net.Conn
	mu      sync.Mutex
	closed  bool
}

// Listen must be called in the bubble that will use the listener.
func Listen(address Address) *Listener {
	return &Listener{address: address, waiting: make(chan net.Conn, backlog)}
}

// Offer reports whether the listener has taken a connection, which it does not once it is closed or its backlog is full.
func (l *Listener) Offer(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || len(l.waiting) == backlog {
		return false
	}
	l.waiting <- conn
	return true
}

// Accept waits for a connection.
func (l *Listener) Accept() (net.Conn, error) {
	if conn, ok := <-l.waiting; ok {
		return conn, nil
	}
	return nil, &net.OpError{Op: "accept", Net: "tcp", Addr: l.address, Err: net.ErrClosed}
}

// Addr returns where it listens.
func (l *Listener) Addr() net.Addr { return l.address }

// Closed reports whether Close has been called.
func (l *Listener) Closed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}

// Close also closes the connections that were never accepted.
func (l *Listener) Close() error {
	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return net.ErrClosed
	}
	l.closed = true
	close(l.waiting)
	l.mu.Unlock()
	for conn := range l.waiting {
		_ = conn.Close() // Nobody is there to be told.
	}
	return nil
}
