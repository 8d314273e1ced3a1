package sim

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/history"
)

// A node handles an event in one go, so whatever it does after waiting for its
// disk is done ahead of the world's time. This file keeps that from showing
// early, takes it back at a crash, and brings it forward when a slow disk is cured.

// version is a Log as it was before the writes that were made at a time.
type version[E any] struct {
	until time.Duration
	contents[E]
}

// remember comes before every change to the log.
func (l *Log[E]) remember() {
	if l.host.clock > *l.host.now {
		l.keepVersion()
	}
}

func (l *Log[E]) keepVersion() {
	h := l.host
	if n := len(l.versions); n > 0 {
		switch last := l.versions[n-1].until; {
		case last == h.clock:
			return
		case last <= *h.now:
			l.versions = l.versions[:0]
		}
	}
	v := version[E]{until: h.clock, contents: l.contents}
	v.entries = slices.Clip(l.entries) // An append must not overwrite what a caller may still hold.
	v.syncing = slices.Clone(l.syncing)
	l.versions = append(l.versions, v)
	h.lastChange = h.clock
}

// present returns the log at the world's time, or nil if it has not changed since.
func (l *Log[E]) present() *version[E] {
	for i := range l.versions {
		if l.versions[i].until > *l.host.now {
			return &l.versions[i]
		}
	}
	return nil
}

func (l *Log[E]) nextChange() time.Duration {
	if v := l.present(); v != nil {
		return v.until
	}
	return history.Never
}

func (l *Log[E]) swapWithPresent() {
	if v := l.present(); v != nil {
		l.entries, v.entries = v.entries, l.entries
		l.swapped = !l.swapped
	}
}

func (l *Log[E]) interrupt() {
	if v := l.present(); v != nil {
		l.contents = v.contents
	}
	l.versions, l.view = l.versions[:0], nil
	for i := range l.syncing {
		l.syncing[i].orphaned = true
	}
}

// interrupt undoes what a process that ends now had not yet got to.
func (d *Disk) interrupt() {
	for _, f := range d.files {
		f.interrupt()
	}
	d.host.waits = d.host.waits[:0]
	d.host.lastChange = 0
}

// nextChange is the time of the first write or sync that the world has not reached.
func (d *Disk) nextChange() time.Duration {
	next := history.Never
	for _, f := range d.files {
		next = min(next, f.nextChange())
	}
	return next
}

// swapWithPresent makes every file read as it does at the world's time. A second call undoes it.
func (d *Disk) swapWithPresent() {
	for _, f := range d.files {
		f.swapWithPresent()
	}
}

// report is news for the driver that waits for the world to reach its time.
type report struct {
	at   time.Duration
	tell func()
}

// reportsLate says that a report must wait, for its own time or for earlier reports.
func (e *Env[M]) reportsLate() bool { return e.blocked() || len(e.reports) > 0 }

func (e *Env[M]) reportLater(tell func()) {
	if n := len(e.reports); n == 0 || e.reports[n-1].at != e.clock {
		e.world.remind(e.id, e.clock)
	}
	e.reports = append(e.reports, report{at: e.clock, tell: tell})
}

// tellDue tells the driver what the node has done by now.
func (e *Env[M]) tellDue() {
	due := 0
	for due < len(e.reports) && e.reports[due].at <= e.world.now {
		e.reports[due].tell()
		due++
	}
	e.reports = slices.Delete(e.reports, 0, due)
}

// span is a stretch of time on a node's clock.
type span struct{ from, to time.Duration }

// without returns when t comes if the span is left out.
func (s span) without(t time.Duration) time.Duration {
	return t - min(max(t-s.from, 0), s.to-s.from)
}

// gain is how much sooner t comes if the span is left out.
func (s span) gain(t time.Duration) time.Duration { return t - s.without(t) }

// waitUntil blocks the node in a way that curing a slow disk cuts short.
func (h *host) waitUntil(end time.Duration) {
	if end <= h.clock {
		return
	}
	if n := len(h.waits); n > 0 && h.waits[n-1].to <= *h.now {
		h.waits = h.waits[:0]
	}
	h.waits = append(h.waits, span{from: h.clock, to: end})
	h.clock = end
}

// speedUpDisk leaves each wait no longer than the faults still in force would make it.
func (e *Env[M]) speedUpDisk() {
	w := e.world
	for i := range e.waits {
		wait := e.waits[i]
		saved := span{from: max(w.now, wait.from+e.slowBy), to: wait.to}
		if saved.from < saved.to {
			e.skip(saved)
		}
	}
	for _, f := range e.disk.files {
		f.finishOrphansBy(w.now + e.slowBy + 2*e.syncTime)
	}
	for _, r := range e.reports {
		w.remind(e.id, r.at)
	}
	w.remind(e.id, w.now) // for the logs
	e.wakeAt = 0
	e.scheduleWake()
	w.net.retime()
}

// skip brings forward all that a node did after a span.
func (e *Env[M]) skip(s span) {
	for i := range e.reports {
		e.reports[i].at = s.without(e.reports[i].at)
	}
	e.disk.skip(s)
	e.timers.skip(s)
	e.world.net.skip(e.id, s)
}

func (d *Disk) skip(s span) {
	h := d.host
	h.clock, h.lastChange = s.without(h.clock), s.without(h.lastChange)
	for i, wait := range h.waits {
		h.waits[i] = span{from: s.without(wait.from), to: s.without(wait.to)}
	}
	for _, f := range d.files {
		f.skip(s)
	}
}

func (net *network[M]) skip(from NodeID, s span) {
	for i := range net.parcels {
		if p := &net.parcels[i]; p.From == from {
			p.departs = s.without(p.departs)
		}
	}
}

func (l *Log[E]) skip(s span) {
	l.contents.skip(s)
	for i := range l.versions {
		v := &l.versions[i]
		v.until = s.without(v.until)
		v.skip(s)
	}
}

func (c *contents[E]) skip(s span) {
	if c.writebackAt != 0 {
		c.writebackAt -= s.gain(c.dirtyAt)
		c.dirtyAt = s.without(c.dirtyAt)
	}
	for i := range c.syncing {
		c.syncing[i].doneAt = s.without(c.syncing[i].doneAt)
	}
}

func (l *Log[E]) finishOrphansBy(t time.Duration) {
	l.contents.finishOrphansBy(t)
	for i := range l.versions {
		l.versions[i].finishOrphansBy(t)
	}
}

func (c *contents[E]) finishOrphansBy(t time.Duration) {
	for i := range c.syncing {
		if s := &c.syncing[i]; s.orphaned {
			s.doneAt = min(s.doneAt, t)
		}
	}
}
