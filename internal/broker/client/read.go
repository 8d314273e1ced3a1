package client

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/admin"
)

const (
	fetchBytes = 8 << 20
	// The replica ids under which ListOffsets gives the high watermark and the log end.
	asConsumer = -1
	asDebugger = -2
	// The timestamps that stand for the two ends of a log.
	latest, earliest = -1, -2
)

// Leader is a broker and the epoch in which it leads. Every read names the
// epoch, since a follower would otherwise answer too.
type Leader struct {
	Broker history.BrokerID
	Epoch  history.LeaderEpoch
}

// position is the next offset to read, and the leader epoch of the record before it.
type position struct {
	offset history.Offset
	epoch  history.LeaderEpoch
}

var logStart = position{0, history.NoEpoch}

// fetched is one partition's part of a fetch response.
type fetched struct {
	err           error
	records       []history.Record
	highWatermark history.Offset
	// next is behind the position asked for if the leader's log diverges before that.
	next     position
	diverged bool
}

type wanted struct {
	topicPartition
	epoch history.LeaderEpoch
	from  position
}

var errUnanswered = errors.New("the broker left a partition out of its response")

// Reader makes single reads of chosen brokers. It is safe for concurrent use.
type Reader struct {
	cluster *Cluster
	direct  *Direct
}

// NewReader returns a reader that calls itself id.
func NewReader(c *Cluster, id string) (*Reader, error) {
	direct, err := c.Access.NewDirect(id, c.Brokers, c.Settings.RequestTimeout)
	return &Reader{c, direct}, err
}

// Close ends the reader's connections.
func (r *Reader) Close() { r.direct.Close() }

// fetch returns one answer for each partition wanted.
func (r *Reader) fetch(ctx context.Context, broker history.BrokerID, wait time.Duration, wants ...wanted) ([]fetched, error) {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, fetchBytes
	answers, places := make([]fetched, len(wants)), map[topicPartition]int{}
	for i, w := range wants {
		answers[i].err, places[w.topicPartition] = errUnanswered, i
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.PartitionMaxBytes = w.index, int32(w.epoch), fetchBytes
		p.FetchOffset, p.LastFetchedEpoch = int64(w.from.offset), int32(w.from.epoch)
		request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: w.topic, Partitions: []kmsg.FetchRequestTopicPartition{p}})
	}
	ctx, cancel := context.WithTimeout(ctx, r.cluster.Settings.RequestTimeout+wait)
	defer cancel()
	response, err := Ask[*kmsg.FetchResponse](ctx, r.direct, int(broker)-1, request)
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		for j := range topic.Partitions {
			if i, ok := places[topicPartition{topic.Topic, topic.Partitions[j].Partition}]; ok {
				answers[i] = r.decodeFetched(topic.Topic, &topic.Partitions[j], wants[i].from)
			}
		}
	}
	return answers, kerr.ErrorForCode(response.ErrorCode)
}

func (r *Reader) decodeFetched(topic string, p *kmsg.FetchResponseTopicPartition, from position) fetched {
	f := fetched{err: kerr.ErrorForCode(p.ErrorCode), highWatermark: history.Offset(p.HighWatermark), next: from}
	if f.err != nil {
		return f
	}
	if d := p.DivergingEpoch; d.EndOffset >= 0 {
		f.diverged, f.next = true, position{min(from.offset, history.Offset(d.EndOffset)), history.NoEpoch}
		return f
	}
	partition, _ := r.cluster.OutsideClients.Locate(topic, p.Partition)
	if f.records, f.next, f.err = decodeRecords(p.RecordBatches, from, r.cluster.OutsideClients.Decoder(partition)); f.err != nil {
		r.cluster.Failed(f.err)
	}
	return f
}

// readOn fetches until it has reached the high watermark of the first response.
func (r *Reader) readOn(ctx context.Context, p history.Partition, leader Leader, from position, wait time.Duration) (fetched, error) {
	all := fetched{next: from, highWatermark: history.NoOffset}
	for {
		answers, err := r.fetch(ctx, leader.Broker, wait, wanted{r.cluster.locate(p), leader.Epoch, all.next})
		if err != nil {
			return fetched{}, err
		}
		f := answers[0]
		if f.err != nil || f.diverged {
			return f, f.err
		}
		stuck := f.next == all.next
		all.records, all.next = append(all.records, f.records...), f.next
		if all.highWatermark == history.NoOffset {
			all.highWatermark = f.highWatermark
		}
		if all.next.offset >= all.highWatermark {
			return all, nil
		}
		if stuck {
			return fetched{}, kerr.OffsetNotAvailable
		}
	}
}

func (r *Reader) listOffset(ctx context.Context, p history.Partition, at Leader, replicaID int32, end int64) (history.Offset, error) {
	tp := r.cluster.locate(p)
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Partition, partition.CurrentLeaderEpoch, partition.Timestamp = tp.index, int32(at.Epoch), end
	request := kmsg.NewPtrListOffsetsRequest()
	request.ReplicaID = replicaID
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: tp.topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	ctx, cancel := context.WithTimeout(ctx, r.cluster.Settings.RequestTimeout)
	defer cancel()
	response, err := Ask[*kmsg.ListOffsetsResponse](ctx, r.direct, int(at.Broker)-1, request)
	if err != nil {
		return history.NoOffset, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return history.NoOffset, errUnanswered
	}
	answer := response.Topics[0].Partitions[0]
	return history.Offset(answer.Offset), kerr.ErrorForCode(answer.ErrorCode)
}

// seek returns the position at one end of what a consumer may read.
func (r *Reader) seek(ctx context.Context, p history.Partition, at Leader, end int64) (position, error) {
	offset, err := r.listOffset(ctx, p, at, asConsumer, end)
	return position{max(offset, 0), history.NoEpoch}, err
}

func (r *Reader) deleteRecords(ctx context.Context, p history.Partition, leader history.BrokerID, below history.Offset) error {
	tp := r.cluster.locate(p)
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.TimeoutMillis = int32(r.cluster.Settings.RequestTimeout.Milliseconds())
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{
		Topic: tp.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: tp.index, Offset: int64(below)}},
	}}
	response, err := Ask[*kmsg.DeleteRecordsResponse](ctx, r.direct, int(leader)-1, request)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return errUnanswered
	}
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}

// LogEnd returns the log end offset of any replica that is in the given epoch.
func (r *Reader) LogEnd(ctx context.Context, p history.Partition, replica history.BrokerID, epoch history.LeaderEpoch) (history.Offset, error) {
	return r.listOffset(ctx, p, Leader{replica, epoch}, asDebugger, latest)
}

// View returns a partition as it stands in one broker's own metadata, or false
// if the broker does not answer or has not heard of it.
func (r *Reader) View(ctx context.Context, b history.BrokerID, p history.Partition) (cluster.View, bool) {
	tp := r.cluster.locate(p)
	response, err := Ask[*kmsg.MetadataResponse](ctx, r.direct, int(b)-1, admin.Metadata([]string{tp.topic}))
	if err != nil || len(response.Topics) != 1 {
		return cluster.View{}, false
	}
	for _, partition := range response.Topics[0].Partitions {
		if partition.Partition != tp.index {
			continue
		}
		return cluster.View{
			Leader: r.cluster.Broker(partition.Leader), Epoch: history.LeaderEpoch(partition.LeaderEpoch), ISR: r.cluster.Nodes(partition.ISR),
		}, true
	}
	return cluster.View{}, false
}

// ReadAll returns a leader's whole log, or else the name of an error. A leader
// whose high watermark is short of its log end gives OFFSET_NOT_AVAILABLE.
func (r *Reader) ReadAll(ctx context.Context, p history.Partition, leader Leader) (records []history.Record, failure string) {
	f, err := r.readOn(ctx, p, leader, logStart, 0)
	if errors.Is(err, kerr.OffsetOutOfRange) {
		if f.next, err = r.seek(ctx, p, leader, earliest); err == nil {
			f, err = r.readOn(ctx, p, leader, f.next, 0)
		}
	}
	if err != nil {
		return nil, errorName(err)
	}
	end, err := r.LogEnd(ctx, p, leader.Broker, leader.Epoch)
	if err != nil {
		return nil, errorName(err)
	}
	if f.next.offset != end {
		return nil, kerr.OffsetNotAvailable.Message
	}
	return f.records, ""
}

// Final makes a final read. It trusts only a broker that the controller has as leader both before and after.
func (r *Reader) Final(ctx context.Context, request cluster.Request, latest func(history.Partition) cluster.PartitionState) cluster.Result {
	state := latest(request.Partition)
	result := cluster.Result{ID: request.ID, Outcome: history.Fail, Offset: history.NoOffset, Epoch: state.Epoch}
	switch {
	case state.Leader == 0:
		result.Error = kerr.LeaderNotAvailable.Message
	case request.Broker != 0 && request.Broker != state.Leader:
		result.Error = errorName(kerr.NotLeaderForPartition)
	default:
		records, failure := r.ReadAll(ctx, request.Partition, Leader{Broker: state.Leader, Epoch: state.Epoch})
		if failure == "" && latest(request.Partition).Epoch != state.Epoch {
			failure = kerr.FencedLeaderEpoch.Message
		}
		if result.Error = failure; failure == "" {
			result.Outcome, result.Records = history.OK, records
		}
	}
	return result
}
