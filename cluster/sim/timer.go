package sim

import "time"

// SetTimer makes a timer fire after d, in place of any time that it had.
func (e *Env[M]) SetTimer(id TimerID, d time.Duration) {
	d = min(max(d, tick), longestWait)
	if e.skew != nil {
		d = max(e.skew.lasts(d), tick)
	}
	if !e.timers.has(id) {
		e.timers.add(id)
	}
	t := &e.timers.list[id]
	t.set, t.due = e.clock, ceil(e.clock+d)
	if t.unqueued() {
		e.timers.enqueue(id)
	}
}

// longestWait is past the end of any run, and fits a key.
const longestWait = 100 * time.Hour

// StopTimer keeps a timer from firing.
func (e *Env[M]) StopTimer(id TimerID) {
	if e.timers.has(id) {
		e.timers.list[id].due = 0
	}
}

// timers are those of one node's process.
type timers struct {
	clock *clock
	node  NodeID
	list  []timer
	// fired counts since firedSince, to catch an endless loop.
	fired      int
	firedSince time.Duration
}

// timer is set far more often than it fires. Moving it later touches no queue:
// its one entry comes due, finds the new time, and is queued again.
type timer struct {
	due    time.Duration // 0 when not set
	queued time.Duration // the time of its live queue entry, or 0
	// spare is the time of a later entry, which is live again once that one has come.
	spare time.Duration
	set   time.Duration // the node's clock when it chose due
}

// unqueued reports whether no entry will come by the time that the timer is due.
func (t *timer) unqueued() bool { return t.queued == 0 || t.due < t.queued }

func (ts *timers) has(id TimerID) bool { return int(id) < len(ts.list) }

func (ts *timers) add(id TimerID) {
	if id > reportTimer {
		panic("sim: a TimerID must be below 65534")
	}
	ts.list = append(ts.list, make([]timer, int(id)+1-len(ts.list))...)
}

func (ts *timers) enqueue(id TimerID) {
	t := &ts.list[id]
	t.spare, t.queued = t.queued, t.due
	ts.clock.queue.push(timerKey(t.due, ts.node, id))
}

// expire takes in a timer's queue entry, and reports whether the timer is due. If not,
// it is stopped, has a later entry, or waits in the node's backlog.
func (ts *timers) expire(id TimerID) bool {
	t, now := &ts.list[id], ts.clock.now
	if t.queued != now {
		return false
	}
	t.queued, t.spare = t.spare, 0
	if t.due > now && t.unqueued() {
		ts.enqueue(id)
	}
	return t.due == now
}

// fire unsets a timer, unless it has been stopped or moved since it came due.
func (ts *timers) fire(id TimerID) bool {
	t := &ts.list[id]
	if t.due == 0 || t.due > ts.clock.now {
		return false
	}
	t.due = 0
	ts.fired++
	return true
}

// looping reports whether too many have fired within a second.
func (ts *timers) looping() bool {
	if ts.fired < maxTimersPerSecond {
		return false
	}
	took := ts.clock.now - ts.firedSince
	ts.fired, ts.firedSince = 0, ts.clock.now
	return took < time.Second
}

// skip brings forward the timers that were set after a span.
func (ts *timers) skip(s span) {
	for id := range ts.list {
		t := &ts.list[id]
		if t.due == 0 || t.set <= s.from {
			continue
		}
		t.due = ceil(t.due - s.gain(t.set))
		t.set = s.without(t.set)
		if t.due < t.queued {
			t.queued = ts.clock.schedule(t.due, ts.node, TimerID(id))
		}
	}
}

// redrift keeps what each timer has left to count when the node's clock changes its pace.
func (ts *timers) redrift(now time.Duration, was, is *skew) {
	for id := range ts.list {
		t := &ts.list[id]
		if t.due <= now {
			continue
		}
		t.due = ceil(now + max(tick, is.lasts(was.read(t.due)-was.read(now))))
		if t.unqueued() {
			ts.enqueue(TimerID(id))
		}
	}
}
