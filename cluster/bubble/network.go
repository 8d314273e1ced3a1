package bubble

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/ackcheck/ackcheck/cluster/internal/virtual"
	"github.com/ackcheck/ackcheck/cluster/sim"
)

// lanes are the simulation's connections between two nodes. Sockets take them in turn, so that
// they can overtake each other. When one breaks, so does every socket on it.
var lanes = [...]sim.Channel{sim.Data, sim.Heartbeats, sim.Metadata, sim.Proposals}

// connID names one end of a connection. The two ends differ in the lowest bit.
type connID uint64

func (id connID) far() connID { return id ^ 1 }

// segment is what travels between two sockets.
type segment struct {
	kind segmentKind
	to   connID
	port int
	data []byte
}

type segmentKind string

const (
	opens   segmentKind = "open"
	accepts segmentKind = "accepted"
	carries segmentKind = "data"
	closes  segmentKind = "close"
	resets  segmentKind = "reset"
)

func (s segment) String() string {
	if s.kind == carries {
		return fmt.Sprintf("connection %d, %d bytes", s.to/2, len(s.data))
	}
	return fmt.Sprintf("connection %d, %s", s.to/2, s.kind)
}

// Address returns what Dial takes to reach a port of a server, such as "server-2.invalid:7000".
func (h *Host) Address(server, port int) string { return address(server, port).String() }

func address(server, port int) virtual.Address { return virtual.AddressOf("server", server, port) }

// Listen listens on one of this server's ports.
func (h *Host) Listen(port int) (net.Listener, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	refuse := func(err error) (net.Listener, error) {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Addr: address(h.id, port), Err: err}
	}
	switch taken := h.listeners[port]; {
	case h.gone:
		return refuse(net.ErrClosed)
	case port < 1 || port > 65535:
		return refuse(syscall.EINVAL)
	case taken != nil && !taken.Closed():
		return refuse(syscall.EADDRINUSE)
	}
	h.listeners[port] = virtual.Listen(address(h.id, port))
	return h.listeners[port], nil
}

// Dial connects to an Address, and fits wherever net.Dialer.DialContext does. It reaches
// nothing but the cluster's servers. A connection is as TCP's, except that a write never waits.
func (h *Host) Dial(ctx context.Context, network, to string) (net.Conn, error) {
	var server, port int
	_, err := fmt.Sscanf(to, "server-%d.invalid:%d", &server, &port)
	if err != nil || server < 1 || server > h.Servers() || to != h.Address(server, port) || !strings.HasPrefix(network, "tcp") {
		return nil, fmt.Errorf("dial %s %s: that is no TCP address of this cluster; use Host.Address", network, to)
	}
	n := h.world.lastConn.Add(1)
	c := h.newConn(connID(2*n), sim.NodeID(server), lanes[n%uint64(len(lanes))], ephemeral(h.id, connID(2*n)), address(server, port))
	c.send(segment{kind: opens, port: port})
	select {
	case <-c.answered:
		err = c.failure()
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = c.Close() // It was never open.
		return nil, c.opError("dial", err)
	}
	return c, nil
}

// ephemeral is the address of the end that dialled.
func ephemeral(server int, id connID) virtual.Address { return address(server, 32768+int(id/2%32768)) }

// receive takes a segment from the simulation.
func (h *Host) receive(from sim.NodeID, lane sim.Channel, s *segment) {
	h.mu.Lock()
	c, listener := h.conns[s.to], h.listeners[s.port]
	h.mu.Unlock()
	answer := func(kind segmentKind) { h.env.SendOn(lane, from, segment{kind: kind, to: s.to.far()}) }
	switch {
	case c != nil:
		c.receive(s)
	case s.kind == opens && listener != nil:
		c = h.newConn(s.to, from, lane, address(h.id, s.port), ephemeral(int(from), s.to))
		if listener.Offer(c) {
			answer(accepts)
		} else {
			c.reset(syscall.ECONNREFUSED)
			answer(resets)
		}
	case s.kind != resets && s.kind != closes:
		answer(resets)
	}
}

func (h *Host) resetLane(peer sim.NodeID, lane sim.Channel) {
	for _, c := range h.sockets() {
		if c.peer == peer && c.lane == lane {
			c.reset(syscall.ECONNRESET)
		}
	}
}

func (h *Host) sockets() []*conn {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.conns))
}

func (h *Host) closeSockets() {
	h.mu.Lock()
	h.gone = true
	listeners := slices.Collect(maps.Values(h.listeners))
	h.mu.Unlock()
	for _, l := range listeners {
		_ = l.Close() // The server may have done so.
	}
	for _, c := range h.sockets() {
		c.reset(net.ErrClosed)
	}
}
