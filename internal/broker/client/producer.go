package client

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/segment"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	defaultRecordBytes = 100
	// maxRecordBytes keeps a busy run's logs small. Larger records are cut to it.
	maxRecordBytes = 64 << 10
	// maxBatchBytes is under the broker's message.max.bytes.
	maxBatchBytes = 1_000_000
	// batchOverhead makes room for one record in a batch, as the Java producer
	// does. It is also the least that franz-go accepts.
	batchOverhead  = 512
	lastAnswerTime = 300 * time.Millisecond
)

// Producer is one franz-go producer.
type Producer struct {
	cluster     *Cluster
	client      *kgo.Client
	ledger      ledger
	lanes       []lane // indexed by partition
	recordBytes int
}

// NewProducer returns a producer that has not connected yet.
func NewProducer(c *Cluster, acks history.Acks, recordBytes int) (*Producer, error) {
	p := &Producer{
		cluster: c, recordBytes: min(cmp.Or(recordBytes, defaultRecordBytes), maxRecordBytes),
		ledger: ledger{acks: acks, sends: map[sendID]*attempts{}},
		lanes:  make([]lane, c.Settings.PartitionCount()),
	}
	s := c.Settings
	minAge := max(s.RetryBackoff, 10*time.Millisecond)
	options := append(c.Access.options(ID, c.Brokers),
		kgo.Dialer(p.dial),
		kgo.RequiredAcks(map[history.Acks]kgo.Acks{
			history.AcksNone: kgo.NoAck(), history.AcksLeader: kgo.LeaderAck(), history.AcksAll: kgo.AllISRAcks(),
		}[acks]),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(int32(min(max(s.BatchBytes, p.recordBytes+batchOverhead), maxBatchBytes))),
		kgo.ProducerLinger(min(s.Linger, time.Minute)),
		kgo.MaxBufferedRecords(scenario.MaxRecords),
		// franz-go gives a request up after the sum of these two.
		kgo.ProduceRequestTimeout(max(s.RequestTimeout-c.shortTimeout(), s.RequestTimeout/2, 100*time.Millisecond)),
		kgo.RequestTimeoutOverhead(c.shortTimeout()),
		kgo.RecordRetries(s.Retries), kgo.UnknownTopicRetries(-1), kgo.RetryBackoffFn(c.backoff),
		kgo.MetadataMinAge(minAge), kgo.MetadataMaxAge(max(s.MetadataMaxAge, minAge)),
	)
	if s.Idempotent(acks) {
		// Without this, franz-go retries a record of unknown fate for ever.
		options = append(options, kgo.AllowIdempotentProduceCancellation())
	} else {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(min(s.MaxInFlight, 1000)))
	}
	var err error
	p.client, err = kgo.NewClient(options...)
	return p, err
}

func (p *Producer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := p.cluster.Access.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &tap{
		Conn: conn, ledger: &p.ledger, failed: p.cluster.Failed, inFlight: map[int32]produceAttempt{},
		// A disconnect is all that tells an acks=0 producer that the leader has moved.
		dropped: p.client.ForceMetadataRefresh,
	}, nil
}

// Warm loads every topic's leaders, connects to them and gets a producer id.
func (p *Producer) Warm(ctx context.Context) error {
	for _, topic := range p.cluster.Settings.Topics {
		// franz-go loads a topic only for a record. This one has no partition to go to.
		probe := &kgo.Record{Topic: topic.Name, Partition: math.MaxInt32}
		_ = p.client.ProduceSync(ctx, probe)
		for index := range int32(topic.Partitions) {
			if leader, _, err := p.client.PartitionLeader(topic.Name, index); err != nil || leader < 0 {
				p.client.ForceMetadataRefresh()
				return fmt.Errorf("a producer knows no leader of %s-%d", topic.Name, index)
			}
		}
	}
	if _, _, err := p.client.ProducerID(ctx); err != nil {
		return fmt.Errorf("getting a producer id: %w", err)
	}
	brokers := make([]int32, len(p.cluster.Brokers))
	for i := range brokers {
		brokers[i] = p.cluster.NodeID(history.BrokerID(i + 1))
	}
	return p.client.EnsureProduceConnectionIsOpen(ctx, brokers...)
}

// Send starts a send, and calls done once, within the delivery timeout.
func (p *Producer) Send(ctx context.Context, r cluster.Request, done func(cluster.Result)) {
	id := sendID{p.cluster.locate(r.Partition), r.Value}
	p.ledger.open(id)
	timeout := p.cluster.Settings.DeliveryTimeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	// Attempts end a little early, so that the last one's answer can settle the outcome.
	attempting, stopAttempts := context.WithTimeout(ctx, timeout-min(timeout/10, lastAnswerTime))
	var once sync.Once
	finish := func(offset history.Offset, err error) {
		once.Do(func() {
			result := cluster.Result{ID: r.ID, Epoch: history.NoEpoch, Offset: history.NoOffset}
			result.Outcome, result.Error = p.ledger.settle(id, err)
			if err == nil && p.ledger.acks != history.AcksNone {
				result.Offset = offset
			}
			done(result)
		})
	}
	// franz-go looks at the deadline only between attempts.
	stop := context.AfterFunc(ctx, func() { finish(history.NoOffset, ctx.Err()) })
	record := &kgo.Record{Topic: id.topic, Partition: id.index, Value: segment.Payload(r.Value, p.recordBytes)}
	lane, send := &p.lanes[r.Partition], &parcel{ctx: attempting}
	send.produce = func() {
		p.client.TryProduce(attempting, record, func(record *kgo.Record, err error) {
			lane.returned(send)
			finish(history.Offset(record.Offset), err)
			stop()
			stopAttempts()
			cancel()
		})
	}
	lane.add(send)
}

// Close ends the producer's connections.
func (p *Producer) Close() { p.client.Close() }
