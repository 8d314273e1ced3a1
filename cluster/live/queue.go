package live

import (
	"context"
	"sync"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
)

// news is something that a background goroutine has to tell. It runs on the
// driver's goroutine, and returns an event for the driver or nil.
type news func() *cluster.Event

// queue carries news to the driver in order, and never blocks a sender.
type queue struct {
	// fail ends the cluster's work with the first error that is not nil.
	fail func(error)

	mu      sync.Mutex
	waiting []posted
	wake    chan struct{}
}

type posted struct {
	at   time.Time
	news news
}

func newQueue(cancel context.CancelCauseFunc) *queue {
	return &queue{wake: make(chan struct{}, 1), fail: func(err error) {
		if err != nil {
			cancel(err)
		}
	}}
}

func (q *queue) post(n news) {
	q.mu.Lock()
	q.waiting = append(q.waiting, posted{time.Now(), n})
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) emit(e cluster.Event) { q.post(func() *cluster.Event { return &e }) }

// next returns the first event posted by the deadline, or nil once it has passed.
func (q *queue) next(ctx context.Context, deadline time.Time) (*cluster.Event, error) {
	for ctx.Err() == nil {
		if n := q.take(deadline); n != nil {
			if e := n(); e != nil {
				return e, nil
			}
			continue
		}
		wait := time.Until(deadline)
		if wait <= 0 {
			return nil, nil
		}
		select {
		case <-q.wake:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

func (q *queue) take(deadline time.Time) news {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 || q.waiting[0].at.After(deadline) {
		return nil
	}
	first := q.waiting[0].news
	q.waiting[0], q.waiting = posted{}, q.waiting[1:]
	return first
}
