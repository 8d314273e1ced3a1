package client

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/admin"
)

// Consumer reads from the leaders that brokers have told it of. It fetches
// only inside a request: franz-go's own consumer fetches ahead, which would put
// a read before its call in the history.
type Consumer struct {
	*Reader

	mu         sync.Mutex // held for a whole request
	partitions []cursor
	informant  int // the broker to ask for metadata next
}

type cursor struct {
	position position
	leader   Leader
	// learnt is when the leader was heard of, or zero once it is in doubt.
	learnt time.Time
}

// NewConsumer returns a consumer at the start of every partition.
func NewConsumer(c *Cluster) (*Consumer, error) {
	reader, err := NewReader(c, ID)
	if err != nil {
		return nil, err
	}
	partitions := make([]cursor, c.Settings.PartitionCount())
	for i := range partitions {
		partitions[i] = cursor{position: logStart, leader: Leader{Epoch: history.NoEpoch}}
	}
	return &Consumer{Reader: reader, partitions: partitions}, nil
}

// Warm learns every partition's leader, and connects to it.
func (c *Consumer) Warm(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	connected := map[history.BrokerID]bool{}
	for i := range c.partitions {
		p := history.Partition(i)
		leader, err := c.leaderOf(ctx, p)
		if err == nil && !connected[leader.Broker] {
			connected[leader.Broker] = true
			_, err = c.readOn(ctx, p, leader, logStart, 0)
		}
		if err != nil {
			return fmt.Errorf("a consumer cannot read partition %d: %w", p, err)
		}
	}
	return nil
}

// Do runs a Poll, a LatestOffset or a Delete, trying again until the request timeout.
func (c *Consumer) Do(ctx context.Context, r cluster.Request) cluster.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.cluster.Settings
	ctx, cancel := context.WithTimeout(ctx, s.RequestTimeout+s.FetchMaxWait)
	defer cancel()
	at := &c.partitions[r.Partition]
	if r.Rewind {
		at.position, at.learnt = logStart, time.Time{} // A leader that has gone dark would use up the whole request.
	}
	var reported error
	for tries := 1; ; tries++ {
		result, err := c.try(ctx, r, at)
		if err == nil {
			return result
		}
		at.learnt = time.Time{}
		if isBrokers(err) || !isBrokers(reported) {
			reported = err
		}
		if !Sleep(ctx, c.cluster.backoff(tries)) {
			return cluster.Result{ID: r.ID, Outcome: history.Fail, Epoch: history.NoEpoch, Offset: history.NoOffset, Error: errorName(reported)}
		}
	}
}

func isBrokers(err error) bool {
	var known *kerr.Error
	return errors.As(err, &known)
}

func (c *Consumer) try(ctx context.Context, r cluster.Request, at *cursor) (cluster.Result, error) {
	leader, err := c.leaderOf(ctx, r.Partition)
	result := cluster.Result{ID: r.ID, Outcome: history.OK, Epoch: leader.Epoch}
	if err != nil {
		return result, err
	}
	if r.Kind == history.LatestOffset {
		result.Offset, err = c.listOffset(ctx, r.Partition, leader, asConsumer, latest)
		return result, err
	}
	if r.Kind == history.Delete {
		if err = c.deleteRecords(ctx, r.Partition, leader.Broker, r.Offset); err != nil {
			result.Outcome, result.Error, at.learnt = history.Info, errorName(err), time.Time{}
		}
		if errors.Is(err, kerr.OffsetOutOfRange) {
			result.Outcome = history.Fail
		}
		return result, nil // Each attempt is an operation of its own, since one may take effect unanswered.
	}
	for {
		f, err := c.readOn(ctx, r.Partition, leader, at.position, c.cluster.Settings.FetchMaxWait)
		if errors.Is(err, kerr.OffsetOutOfRange) {
			end := int64(latest)
			if r.Rewind || c.cluster.Settings.ResetToEarliest {
				end = earliest
			}
			if next, err := c.seek(ctx, r.Partition, leader, end); err == nil {
				at.position = next
			}
		}
		if err != nil {
			return result, err
		}
		result.Offset, result.Records, at.position = at.position.offset, f.records, f.next
		// Like the Java consumer, it moves back in silence if what it read is gone.
		if !f.diverged {
			return result, nil
		}
	}
}

func (c *Consumer) leaderOf(ctx context.Context, p history.Partition) (Leader, error) {
	at := &c.partitions[p]
	if at.learnt.IsZero() || time.Since(at.learnt) > c.cluster.Settings.MetadataMaxAge {
		if err := c.refresh(ctx, p); err != nil {
			return at.leader, err
		}
	}
	if at.leader.Broker == 0 {
		at.learnt = time.Time{}
		return at.leader, kerr.LeaderNotAvailable
	}
	return at.leader, nil
}

// refresh asks the next broker about p's topic, and ignores older news than it has.
func (c *Consumer) refresh(ctx context.Context, p history.Partition) error {
	ctx, cancel := context.WithTimeout(ctx, c.cluster.shortTimeout())
	defer cancel()
	topic, index := c.cluster.Settings.Locate(p)
	c.informant = (c.informant + 1) % len(c.cluster.Brokers)
	response, err := Ask[*kmsg.MetadataResponse](ctx, c.direct, c.informant, admin.Metadata([]string{topic.Name}))
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 {
		return errUnanswered
	}
	cursors := c.partitions[int(p)-index:][:topic.Partitions]
	for _, news := range response.Topics[0].Partitions {
		if news.Partition < 0 || int(news.Partition) >= len(cursors) {
			continue
		}
		at, epoch := &cursors[news.Partition], history.LeaderEpoch(news.LeaderEpoch)
		if epoch >= at.leader.Epoch {
			at.leader, at.learnt = Leader{c.cluster.Broker(news.Leader), epoch}, time.Now()
		}
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}
