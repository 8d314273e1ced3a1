package bubble

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/ackcheck/ackcheck/cluster/internal/virtual"
	"github.com/ackcheck/ackcheck/cluster/sim"
)

// One write in splitOneIn arrives in two parts, as TCP keeps no boundaries.
const splitOneIn = 16

// conn is one end of a connection.
type conn struct {
	host          *Host
	id            connID
	peer          sim.NodeID
	lane          sim.Channel
	local, remote virtual.Address
	// answered is closed once a dial has its outcome.
	answered chan struct{}

	mu      sync.Mutex
	changed sync.Cond
	unread  bytes.Buffer
	// dialling lasts until then, ended says that the far end has closed, and closed that this one has.
	dialling, ended, closed bool
	// broken is why it was reset, if it was.
	broken          error
	readBy, writeBy time.Time
}

func (h *Host) newConn(id connID, peer sim.NodeID, lane sim.Channel, local, remote virtual.Address) *conn {
	c := &conn{host: h, id: id, peer: peer, lane: lane, local: local, remote: remote, answered: make(chan struct{}), dialling: id%2 == 0}
	c.changed.L = &c.mu
	h.mu.Lock()
	h.conns[id] = c
	gone := h.gone
	h.mu.Unlock()
	if gone {
		// A dial takes time even now, so that a loop of them is not a busy one.
		time.AfterFunc(timeToRest, func() { c.reset(net.ErrClosed) })
	}
	return c
}

func (c *conn) send(s segment) {
	s.to = c.id.far()
	c.host.world.post(c.host, len(s.data), func() {
		env := c.host.env
		if len(s.data) > 1 && env.Rand(splitOneIn) == 0 {
			first, n := s, 1+env.Rand(len(s.data)-1)
			first.data, s.data = s.data[:n], s.data[n:]
			env.SendOn(c.lane, c.peer, first)
		}
		env.SendOn(c.lane, c.peer, s)
	})
}

func (c *conn) receive(s *segment) {
	if s.kind == resets {
		c.reset(syscall.ECONNRESET)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endDial()
	c.unread.Write(s.data)
	c.ended = c.ended || s.kind == closes
	c.changed.Broadcast()
}

func (c *conn) endDial() {
	if c.dialling {
		c.dialling = false
		close(c.answered)
	}
}

// reset breaks the connection. What had arrived can still be read.
func (c *conn) reset(why error) {
	c.forget()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broken = why; c.dialling && errors.Is(why, syscall.ECONNRESET) {
		c.broken = syscall.ECONNREFUSED
	}
	c.endDial()
	c.changed.Broadcast()
}

// forget has the host answer whatever else comes with a reset.
func (c *conn) forget() {
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	delete(c.host.conns, c.id)
}

func (c *conn) failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broken
}

func (c *conn) opError(op string, err error) error {
	return &net.OpError{Op: op, Net: "tcp", Source: c.local, Addr: c.remote, Err: err}
}

func expired(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

func (c *conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.closed:
			return 0, c.opError("read", net.ErrClosed)
		case expired(c.readBy):
			return 0, c.opError("read", os.ErrDeadlineExceeded)
		case c.unread.Len() > 0 || len(p) == 0:
			return c.unread.Read(p)
		case c.ended:
			return 0, io.EOF
		case c.broken != nil:
			return 0, c.opError("read", c.broken)
		}
		c.await()
	}
}

// await waits for a change, or for the deadline of reads.
func (c *conn) await() {
	if !c.readBy.IsZero() {
		timer := time.AfterFunc(time.Until(c.readBy), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.changed.Broadcast()
		})
		defer timer.Stop()
	}
	c.changed.Wait()
}

func (c *conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return 0, c.opError("write", net.ErrClosed)
	case expired(c.writeBy):
		return 0, c.opError("write", os.ErrDeadlineExceeded)
	case c.broken != nil:
		return 0, c.opError("write", c.broken)
	}
	c.send(segment{kind: carries, data: bytes.Clone(p)})
	return len(p), nil
}

func (c *conn) Close() error {
	c.forget()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return c.opError("close", net.ErrClosed)
	}
	c.closed = true
	c.changed.Broadcast()
	if c.broken == nil {
		c.send(segment{kind: closes})
	}
	return nil
}

func (c *conn) LocalAddr() net.Addr  { return c.local }
func (c *conn) RemoteAddr() net.Addr { return c.remote }

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readBy = t
	c.changed.Broadcast()
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writeBy = t
	return nil
}
