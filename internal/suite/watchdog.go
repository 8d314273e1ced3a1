package suite

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

// HungLooks is at how many looks in a row a node must be in the same call to hang. Counting
// looks, not time, spares a process that was suspended or starved.
var HungLooks = 100

const lookInterval = 100 * time.Millisecond

// graceLooks is how long work that is interrupted has to finish by itself.
const graceLooks = 5

const exitedMessage = "a node ended its goroutine, as t.Fatal does; panic instead, which is reported with a scenario"

// watchdog notices a node that never returns, which the simulator cannot.
type watchdog struct {
	// calls goes up as a node's code is entered and again as it is left, so it is odd in between.
	calls    atomic.Uint64
	node     atomic.Int32
	scenario atomic.Pointer[scenario.Scenario]
}

func (w *watchdog) enter(id sim.NodeID) {
	w.node.Store(int32(id))
	w.calls.Add(1)
}

func (w *watchdog) leave() { w.calls.Add(1) }

type watchedNode[M any] struct {
	node     sim.Node[M]
	id       sim.NodeID
	watchdog *watchdog
}

func (n *watchedNode[M]) Step(ev *sim.Event[M]) {
	n.watchdog.enter(n.id)
	defer n.watchdog.leave()
	n.node.Step(ev)
}

func startWatched[M any](w *watchdog, env *sim.Env[M], start func(*sim.Env[M]) sim.Node[M]) sim.Node[M] {
	w.scenario.Store(env.Scenario())
	w.enter(env.ID())
	defer w.leave()
	return &watchedNode[M]{start(env), env.ID(), w}
}

// watch returns the system with all its nodes under the watchdog.
func watch[M any](system sim.System[M], w *watchdog) sim.System[M] {
	watched := system
	watched.Server = func(env *sim.Env[M]) sim.Node[M] { return startWatched(w, env, system.Server) }
	if system.Invariant != nil {
		watched.Invariant = func(servers []sim.Server[M]) error {
			for i := range servers {
				if n, ok := servers[i].Node.(*watchedNode[M]); ok {
					servers[i].Node = n.node
				}
			}
			return system.Invariant(servers)
		}
	}
	if system.Controller != nil {
		watched.Controller = func(env *sim.Env[M]) sim.Node[M] { return startWatched(w, env, system.Controller) }
	}
	if system.Client != nil {
		watched.Client = func(env *sim.Env[M], client cluster.Client) sim.Node[M] {
			return startWatched(w, env, func(env *sim.Env[M]) sim.Node[M] { return system.Client(env, client) })
		}
	}
	return watched
}

// guard does the work on a goroutine of its own. Go cannot end one that hangs,
// so that is left behind until the test binary exits. So is one that is slow to notice the end of ctx.
func (w *watchdog) guard(ctx context.Context, deadline time.Time, work func() Outcome) (out Outcome, finished bool) {
	if ctx.Err() != nil {
		return out, false
	}
	done := make(chan Outcome, 1)
	go func() {
		var out Outcome
		out.doubt(exitedMessage)
		defer func() { done <- out }()
		out = work()
	}()
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	var last uint64
	for looks, grace := 0, graceLooks; grace > 0; {
		select {
		case out := <-done:
			return out, true
		case <-ticker.C:
		}
		if ctx.Err() != nil {
			grace--
		}
		if calls := w.calls.Load(); calls != last || calls%2 == 0 {
			last, looks = calls, 0
		} else if looks++; looks == HungLooks || looks > 1 && passed(deadline) {
			out := Outcome{unsaved: w.scenario.Load(), hung: true}
			out.fail(fmt.Sprintf("HUNG: node %d has not returned for %s\n\n%s", w.node.Load(), time.Duration(looks)*lookInterval, nodeStacks()))
			return out, true
		}
	}
	return out, false
}

// nodeStacks returns the stacks of the goroutines that are in a node's code.
func nodeStacks() string {
	buf := make([]byte, 1<<20)
	var stacks []string
	for stack := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		if watchedFrame.MatchString(stack) {
			stacks = append(stacks, nodeFrames(stack))
		}
	}
	return strings.Join(stacks, "\n\n")
}

var (
	watchedFrame = regexp.MustCompile(`\n.*/suite\.(\(\*watchedNode|startWatched)`)
	panicFrame   = regexp.MustCompile(`\npanic\(.*\n.*\n`)
)

// nodeFrames cuts a stack down to the node's own code.
func nodeFrames(stack string) string {
	if at := watchedFrame.FindStringIndex(stack); at != nil {
		stack = stack[:at[0]]
	}
	if at := panicFrame.FindStringIndex(stack); at != nil {
		stack = stack[at[1]:]
	}
	return strings.TrimSpace(stack)
}
