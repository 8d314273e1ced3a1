package sim

import "time"

// timer is set far more often than it fires. Moving it later touches no queue:
// its one entry comes due, finds the new time, and is queued again.
type timer struct {
	due    time.Duration // 0 when not set
	queued time.Duration // the time of its live queue entry, or 0
	// spare is the time of a later entry, which is live again once that one has come.
	spare time.Duration
	set   time.Duration // the node's clock when it chose due
}

// The world's own timers for a node.
const (
	bootTimer TimerID = 1<<16 - 1 - iota
	wakeTimer
	// reportTimer shares its number with a node's last timer. Each of them ignores an entry that it has no use for.
	reportTimer
)

// SetTimer makes a timer fire after d, in place of any time that it had.
func (e *Env[M]) SetTimer(id TimerID, d time.Duration) {
	if int(id) >= len(e.timers) {
		if id > reportTimer {
			panic("sim: a TimerID must be below 65534")
		}
		e.timers = append(e.timers, make([]timer, int(id)+1-len(e.timers))...)
	}
	t := &e.timers[id]
	d = min(max(d, tick), longestWait)
	if e.skew != nil {
		d = max(e.skew.lasts(d), tick)
	}
	t.set, t.due = e.clock, ceil(e.clock+d)
	if t.unqueued() {
		e.world.enqueue(e, id)
	}
}

func (w *world[M]) enqueue(n *Env[M], id TimerID) {
	t := &n.timers[id]
	t.spare, t.queued = t.queued, t.due
	w.queue.push(timerKey(t.due, n.id, id))
}

// unqueued reports whether no entry will come by the time that the timer is due.
func (t *timer) unqueued() bool { return t.queued == 0 || t.due < t.queued }

// longestWait is past the end of any run, and fits a key.
const longestWait = 100 * time.Hour

// StopTimer keeps a timer from firing.
func (e *Env[M]) StopTimer(id TimerID) {
	if int(id) < len(e.timers) {
		e.timers[id].due = 0
	}
}

// expire handles a timer's queue entry.
func (w *world[M]) expire(n *Env[M], k key) {
	id := k.timer()
	if id == reportTimer {
		w.catchUp(n)
	}
	switch {
	case int(id) < len(n.timers):
		t := &n.timers[id]
		if t.queued != w.now {
			return
		}
		t.queued, t.spare = t.spare, 0
		switch {
		case t.due > w.now && t.unqueued():
			w.enqueue(n, id)
		case t.due != w.now: // It is stopped, has a later entry, or waits in the backlog.
		case n.free():
			w.fire(n, id)
		default:
			w.postpone(n, k)
		}
	case id == wakeTimer && n.wakeAt == w.now:
		w.wake(n)
	case id == bootTimer && n.bootAt == w.now && !n.paused:
		w.boot(n)
	}
	if id == bootTimer && w.quorum != nil {
		w.reviewQuorum()
	}
}

func (w *world[M]) fire(n *Env[M], id TimerID) {
	t := &n.timers[id]
	if t.due == 0 || t.due > w.now {
		return
	}
	t.due = 0
	if n.timersFired++; n.timersFired == maxTimersPerSecond {
		if w.now-n.timersSince < time.Second {
			w.runaway("%s is in an endless timer loop: 50,000 timers fired within one simulated second", n.id)
		}
		n.timersFired, n.timersSince = 0, w.now
	}
	ev := w.localEvent(Fired)
	ev.Timer = id
	w.run(n, ev)
}

// postpone keeps an event for a node that cannot take it now.
func (w *world[M]) postpone(n *Env[M], k key) {
	n.backlog = append(n.backlog, k)
	w.scheduleWake(n)
}

func (w *world[M]) scheduleWake(n *Env[M]) {
	if n.wakeAt == 0 && !n.paused && len(n.backlog) > 0 {
		n.wakeAt = ceil(max(n.clock, w.now+tick))
		w.queue.push(timerKey(n.wakeAt, n.id, wakeTimer))
	}
}

// wake hands over one postponed event, so that a fault can land between any two.
func (w *world[M]) wake(n *Env[M]) {
	n.wakeAt = 0
	if !n.paused && !n.blocked() && len(n.backlog) > 0 {
		k := n.backlog[0]
		if len(n.backlog) <= 64 { // Shifting a short one keeps its memory.
			n.backlog = n.backlog[:copy(n.backlog, n.backlog[1:])]
		} else {
			n.backlog = n.backlog[1:]
		}
		if k.isTimer() {
			w.fire(n, k.timer())
		} else {
			w.deliver(n, k.parcel())
		}
	}
	w.scheduleWake(n)
}
