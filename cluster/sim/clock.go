package sim

import "time"

// clock is the world's time, and all that is due later.
type clock struct {
	now   time.Duration
	queue queue
}

// The world's own timers for a node.
const (
	bootTimer TimerID = 1<<16 - 1 - iota
	wakeTimer
	// reportTimer shares its number with a node's last timer. Each of them ignores an entry that it has no use for.
	reportTimer
)

// schedule queues an entry for a timer, and returns the time at which it will come.
func (c *clock) schedule(at time.Duration, node NodeID, id TimerID) time.Duration {
	c.queue.push(timerKey(at, node, id))
	return ceil(at)
}

// remind has a node's reports caught up with at a time. It takes no parcel, whose index
// would change how ties are broken, so watching the logs does not change a run.
func (c *clock) remind(node NodeID, at time.Duration) { c.schedule(at, node, reportTimer) }
