package live

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/live/internal/disk"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/client"
	"github.com/ackcheck/ackcheck/internal/broker/wiretap"
	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	viewInterval = 5 * time.Millisecond
	diskInterval = 20 * time.Millisecond
)

type commit struct {
	partition history.Partition
	record    history.Record
}

// every calls poll until the cluster ends. A slow poll is called less often, so
// that a thousand partitions do not starve the brokers.
func (c *liveCluster) every(interval time.Duration, poll func() error) {
	c.running.Go(func() {
		for wait := interval; client.Sleep(c.ctx, wait); {
			began := time.Now()
			c.fail(poll())
			wait = min(max(interval, 4*time.Since(began)), 25*interval)
		}
	})
}

func (c *liveCluster) scanDisks() error {
	for _, n := range c.nodes {
		if err := n.eachReplica((*disk.Replica).Scan); err != nil {
			return err
		}
	}
	return nil
}

func (c *liveCluster) logWatcher(b history.BrokerID, p history.Partition) func([]history.Record) {
	if !c.setup.WatchLogs {
		return nil
	}
	return func(log []history.Record) {
		c.events.Emit(cluster.Event{Kind: cluster.LogChanged, Partition: p, Broker: b, Log: log})
	}
}

func (c *liveCluster) partitionChanged(p history.Partition, state cluster.PartitionState) {
	if witness := c.witnesses[state.Leader]; witness != nil {
		witness.Leads(p, state.Epoch)
	}
	c.events.Post(func() *cluster.Event {
		before := c.partitions[p]
		state.HighWatermark = before.HighWatermark
		c.partitions[p] = state
		if state.Epoch == before.Epoch && state.ISR == before.ISR && state.ELR == before.ELR && len(state.Replicas) == len(before.Replicas) {
			return nil
		}
		return &cluster.Event{Kind: cluster.PartitionChanged, Partition: p, Broker: state.Leader}
	})
}

func (c *liveCluster) registeredUnclean(b history.BrokerID) {
	if kafka.Of(c.settings.Kafka).Has(kafka.ELR) { // Earlier controllers do not ask how a broker stopped.
		c.events.Emit(cluster.Event{Kind: cluster.RegisteredUnclean, Broker: b})
	}
}

func (c *liveCluster) controllerSucceeded(id int32) {
	if nodeID(id) != loneController {
		c.events.Emit(cluster.Event{Kind: cluster.ControllerChanged})
	}
}

// witnessed reports each committed record once, though every new leader shows it again.
func (c *liveCluster) witnessed(s client.Sighting) {
	c.events.Post(func() *cluster.Event {
		if state := &c.partitions[s.Partition]; s.Epoch >= state.Epoch {
			state.HighWatermark = s.HighWatermark
		}
		return nil
	})
	for _, record := range s.Records {
		c.events.Post(func() *cluster.Event {
			if _, known := c.committed[commit{s.Partition, record}]; known {
				return nil
			}
			c.committed[commit{s.Partition, record}] = struct{}{}
			return &cluster.Event{Kind: cluster.Committed, Partition: s.Partition, Broker: s.Broker, Record: record}
		})
	}
}

// overheard sees every request on its way through a proxy.
func (c *liveCluster) overheard(from, to scenario.Nodes, r wiretap.Request) {
	if from != 0 {
		c.tracef("%v sends %s to %v", from, r.Key.Name(), to)
	}
	if r.Key == kmsg.BrokerRegistration {
		registration := kmsg.NewPtrBrokerRegistrationRequest()
		c.fail(r.Decode(registration))
		c.view.Claim(registration.IncarnationID, registration.PreviousBrokerEpoch)
	}
}
