package live

import (
	"context"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/broker/client"
)

// queue carries what background goroutines have to tell the driver.
type queue struct {
	// fail ends the cluster's work with the first error that is not nil.
	fail func(error)
	post func(client.News)
	emit func(cluster.Event)
	next func(ctx context.Context, deadline time.Time) (*cluster.Event, error)
}

func newQueue(cancel context.CancelCauseFunc) *queue {
	q := client.NewQueue()
	return &queue{post: q.Post, emit: q.Emit, next: q.Next, fail: func(err error) {
		if err != nil {
			cancel(err)
		}
	}}
}
