// Package workloads says what clients do during a run, and when. To search with
// your own pattern of requests, implement [Workload] and pass it to
// ackcheck.Options or acktest.Options.
package workloads

import (
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// Workload is a pattern of requests.
type Workload interface {
	// Name stands for the workload in saved scenarios.
	Name() string
	// Start returns a function that gives one client's requests, one a call. They
	// must follow from the Client alone, so that a run can be played again.
	Start(c Client) (next func() Request)
}

// Client is a producer or a consumer at the start of a run.
type Client struct {
	// ID counts the producers from 0, and then the consumers.
	ID       history.ClientID
	Producer bool
	// Partitions is how many there are to choose from.
	Partitions int
	// Sizes has the number of clients and their mean interval, which a search draws.
	Sizes scenario.Workload
	// Seed differs for each client and each run.
	Seed uint64
}

// Request is what a client does now.
type Request struct {
	// Kind is history.Send for a producer, which never has more than six sends
	// unanswered. For a consumer it is history.Poll or history.LatestOffset.
	Kind      history.Kind
	Partition history.Partition
	// Pause is the time to the client's next request: from this call for a
	// producer, and from its answer for a consumer.
	Pause time.Duration
}
