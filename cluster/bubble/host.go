package bubble

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/internal/virtual"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// timeToRest is from a server's death until it is told to close. What it was doing runs out
// meanwhile, so that its shutdown races with nothing. No restart is as quick.
const timeToRest = 100 * time.Millisecond

// Host is the machine as one life of a server sees it. It is safe for concurrent use.
//
// Go cannot end a goroutine, so a kill leaves the server's running. From that instant nothing
// that they send, answer or report is seen, nothing reaches them, and their files are a copy
// that nobody reads. A moment later their connections fail, and Server.Close is called.
type Host struct {
	world  *world
	id     int
	disk   *Disk
	dead   atomic.Bool
	ctx    context.Context
	cancel context.CancelFunc

	// These belong to the world's goroutine. server is nil until Start has returned.
	env      *sim.Env[segment]
	server   Server
	lastCall map[sim.NodeID]chan struct{}

	mu        sync.Mutex
	listeners map[int]*virtual.Listener
	conns     map[connID]*conn
	// gone says that its sockets have been closed for good.
	gone bool
}

func newHost(w *world, env *sim.Env[segment], disk *Disk) *Host {
	h := &Host{
		world: w, id: int(env.ID()), disk: disk, env: env,
		lastCall: map[sim.NodeID]chan struct{}{}, listeners: map[int]*virtual.Listener{}, conns: map[connID]*conn{},
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	return h
}

// ID returns the server's own number, from 1 to Servers.
func (h *Host) ID() int { return h.id }

// Servers returns the size of the cluster.
func (h *Host) Servers() int { return len(h.world.machines) - 1 }

// Scenario returns what is being run. The server must not change it.
func (h *Host) Scenario() *scenario.Scenario { return h.world.setup.Scenario }

// Disk returns the server's files.
func (h *Host) Disk() *Disk { return h.disk }

// Context ends just before Server.Close is called.
func (h *Host) Context() context.Context { return h.ctx }

// Go calls f on a new goroutine, where a panic is a finding. On one that a go statement
// starts, a panic ends the test binary.
func (h *Host) Go(f func()) { go h.world.guard(h.name(), f) }

// Logf adds a line of the server's own to a trace.
func (h *Host) Logf(format string, args ...any) {
	if h.tracing() && !h.dead.Load() {
		h.world.trace(time.Since(h.world.began), h.name()+" logs: "+fmt.Sprintf(format, args...))
	}
}

// Log returns Logf as the output of a logger.
func (h *Host) Log() io.Writer { return logWriter{h} }

type logWriter struct{ *Host }

func (w logWriter) Write(p []byte) (int, error) {
	if w.tracing() {
		for line := range strings.Lines(string(p)) {
			w.Logf("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	return len(p), nil
}

// ReportLeader says that this server leads a partition in the given epoch or term, so that faults
// hit it at once. Without it, whichever server last acknowledged a record is taken for the leader.
func (h *Host) ReportLeader(p history.Partition, epoch history.LeaderEpoch) {
	h.post(func() { h.env.ReportLeader(p, epoch) })
}

// ReportCommit says that this server, as leader, has committed a record, so that the checker knows even if no client saw so.
func (h *Host) ReportCommit(p history.Partition, r history.Record) {
	h.post(func() { h.env.ReportCommit(p, r) })
}

func (h *Host) name() string { return fmt.Sprint(h.world.system.Noun, " ", h.id) }

// post guards f, since the simulation panics on a partition that does not exist.
func (h *Host) post(f func()) { h.world.post(h, 0, func() { h.world.guard(h.name(), f) }) }

// guard turns a panic in f into a finding.
func (w *world) guard(who string, f func()) {
	returned := false
	defer func() {
		if cause := recover(); cause != nil {
			w.fail(&cluster.Crash{Reason: fmt.Sprintf("%s panicked: %v", who, cause), Stack: string(debug.Stack())})
		} else if !returned {
			w.fail(&cluster.Crash{Reason: who + " ended its goroutine, as t.Fatal does", Stack: string(debug.Stack())})
		}
	}()
	f()
	returned = true
}

// live is the server's life, from Start to Close.
func (h *Host) live() {
	server, err := h.world.system.Start(h)
	switch {
	case err != nil && h.dead.Load(): // It was killed as it started.
		return
	case err != nil:
		h.world.fail(&cluster.Crash{Reason: fmt.Sprintf("%s did not start: %s", h.name(), strings.ReplaceAll(err.Error(), "\n", "; "))})
		return
	case server == nil:
		h.world.fail(&cluster.Crash{Reason: h.name() + " did not start: Start returned neither a Server nor an error"})
		return
	}
	h.post(func() { h.server = server })
	<-h.ctx.Done()
	_ = server.Close() // Its sockets are closed already, so errors are to be expected.
}

func (h *Host) die() {
	h.dead.Store(true)
	h.disk.retire()
	time.AfterFunc(timeToRest, func() {
		h.closeSockets()
		h.cancel()
	})
}

func (h *Host) tracing() bool { return h.world.setup.Trace != nil }
