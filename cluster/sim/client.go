package sim

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
)

const (
	callTimeout     = 5 * time.Second
	redirectBackoff = 200 * time.Millisecond
	maxRedirects    = 25
)

// stockClient speaks the protocol of Call. It follows redirects, and never
// resends a record whose fate is unknown or that a later one has overtaken, so
// it causes no duplicates and no reordering.
type stockClient[M any] struct {
	env       *Env[M]
	leaders   []NodeID // the best guess, by partition
	positions []history.Offset
	lastSent  []history.Value
	tasks     []*task // oldest first
}

// task is a request in progress.
type task struct {
	cluster.Request
	call      *Call // nil while backing off
	server    NodeID
	due       time.Duration
	redirects int
	start     history.Offset
	records   []history.Record
}

func newStockClient[M any](env *Env[M], _ cluster.Client) Node[M] {
	c := &stockClient[M]{env: env}
	for _, v := range env.world.views {
		c.leaders = append(c.leaders, NodeID(v.Replicas[0]))
	}
	c.positions = make([]history.Offset, len(c.leaders))
	c.lastSent = make([]history.Value, len(c.leaders))
	return c
}

func (c *stockClient[M]) Step(ev *Event[M]) {
	if ev.Kind == Submitted {
		c.begin(*ev.Request)
	}
	for _, t := range slices.Clone(c.tasks) {
		switch {
		case ev.Kind == answered && ev.Call == t.call:
			c.handle(t, t.call.reply)
		case ev.Kind == Disconnected && t.call != nil && t.server == ev.From:
			c.giveUp(t, "NETWORK_EXCEPTION")
		case t.due <= c.env.Now() && t.call != nil:
			c.giveUp(t, "REQUEST_TIMED_OUT")
		}
	}
	next := history.Never
	for i, t := range c.tasks {
		if t.call == nil && c.mustWait(t, c.tasks[:i]) {
			continue
		}
		if t.call == nil && t.due <= c.env.Now() {
			c.call(t)
		}
		next = min(next, t.due)
	}
	if next == history.Never {
		c.env.StopTimer(0)
	} else {
		c.env.SetTimer(0, next-c.env.Now())
	}
}

// mustWait reports whether a send could overtake an earlier one, by not following it down the same connection.
func (c *stockClient[M]) mustWait(t *task, earlier []*task) bool {
	return t.Kind == history.Send && slices.ContainsFunc(earlier, func(e *task) bool {
		return e.Kind == history.Send && e.Partition == t.Partition && (e.call == nil || e.server != c.leaders[t.Partition] || e.redirects > 0)
	})
}

func (c *stockClient[M]) begin(r cluster.Request) {
	t := &task{Request: r}
	switch {
	case r.Kind == history.LatestOffset:
		c.finish(t, history.Fail, history.NoOffset, "UNSUPPORTED")
		return
	case r.Kind == history.Poll && !r.Rewind:
		t.start = c.positions[r.Partition]
	}
	c.tasks = append(c.tasks, t)
}

func (t *task) next() history.Offset {
	if n := len(t.records); n > 0 {
		return t.records[n-1].Offset + 1
	}
	return t.start
}

func (c *stockClient[M]) call(t *task) {
	t.server, t.due = c.leaders[t.Partition], c.env.Now()+callTimeout
	if t.Broker != 0 {
		t.server = NodeID(t.Broker)
	}
	t.call = &Call{Partition: t.Partition, Value: t.Value, From: t.next()}
	kind := Read
	if t.Kind == history.Send {
		kind, c.lastSent[t.Partition] = Append, t.Value
	}
	c.env.world.net.post(c.env, t.server, Data, kind).Call = t.call
}

func (c *stockClient[M]) handle(t *task, r reply) {
	if r.status == statusNotLeader {
		c.moveOn(t, r.leader)
	}
	overtaken := t.Kind == history.Send && c.lastSent[t.Partition] != t.Value
	switch {
	case r.status == statusNotLeader && t.Broker == 0 && t.redirects < maxRedirects && !overtaken:
		t.call, t.due = nil, c.env.Now()+time.Duration(min(t.redirects, 1))*redirectBackoff+tick
		t.redirects++
	case r.status == statusUnknown:
		c.giveUp(t, string(r.status))
	case r.status != statusOK:
		c.finish(t, history.Fail, history.NoOffset, string(r.status))
	case t.Kind == history.Send:
		c.finish(t, history.OK, r.offset, "")
	default:
		from := t.next()
		t.records = append(t.records, r.records...)
		if t.next() > from && (t.Kind == history.FinalRead || t.Rewind) {
			c.call(t)
			return
		}
		c.positions[t.Partition] = t.next()
		c.finish(t, history.OK, t.start, "")
	}
}

// moveOn changes the guess at the leader, unless another task already has.
func (c *stockClient[M]) moveOn(t *task, hint NodeID) {
	switch guess := &c.leaders[t.Partition]; {
	case hint > 0 && int(hint) <= c.env.Servers():
		*guess = hint
	case *guess == t.server:
		*guess = t.server%NodeID(c.env.Servers()) + 1
	}
}

func (c *stockClient[M]) giveUp(t *task, reason string) {
	c.moveOn(t, 0)
	outcome := history.Fail
	if t.Kind == history.Send {
		outcome = history.Info
	}
	c.finish(t, outcome, history.NoOffset, reason)
}

func (c *stockClient[M]) finish(t *task, outcome history.Outcome, offset history.Offset, reason string) {
	c.tasks = slices.DeleteFunc(c.tasks, func(other *task) bool { return other == t })
	result := cluster.Result{ID: t.ID, Outcome: outcome, Offset: offset, Epoch: history.NoEpoch, Error: reason}
	if outcome == history.OK {
		result.Records, result.Server = t.records, history.BrokerID(t.server)
	}
	c.env.Complete(result)
}
