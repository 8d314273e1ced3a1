package client

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/segment"
	"github.com/ackcheck/ackcheck/internal/broker/wiretap"
)

// tap is a producer's connection. It tells the ledger of each produce request
// before the bytes leave, and of each error before franz-go sees it.
type tap struct {
	net.Conn
	ledger *ledger
	failed func(error)
	// dropped is called when a connection that has carried records closes.
	dropped func()

	mu       sync.Mutex
	produced bool
	inFlight map[int32]produceAttempt
	unread   []byte
}

type produceAttempt struct {
	version int16
	sends   []sendID
}

func (t *tap) Write(frame []byte) (int, error) {
	correlation, attempt, err := parseProduce(frame)
	if err != nil {
		t.failed(fmt.Errorf("a producer's request could not be accounted for: %w", err))
		return 0, err
	}
	if len(attempt.sends) > 0 {
		if err := t.ledger.writing(attempt.sends); err != nil {
			return 0, err
		}
		t.mu.Lock()
		t.produced = true
		if t.ledger.acks != history.AcksNone {
			t.inFlight[correlation] = attempt
		}
		t.mu.Unlock()
	}
	return t.Conn.Write(frame)
}

// parseProduce finds no sends in a request of another kind.
func parseProduce(frame []byte) (correlation int32, attempt produceAttempt, err error) {
	header, ok := wiretap.ParseRequest(frame)
	if !ok || int(binary.BigEndian.Uint32(frame)) != len(frame)-4 {
		return 0, attempt, errors.New("a write was not one whole request")
	}
	if header.Key != kmsg.Produce {
		return 0, attempt, nil
	}
	var request kmsg.ProduceRequest
	if err := header.Decode(&request); err != nil {
		return 0, attempt, err
	}
	correlation, attempt.version = header.Correlation, header.Version
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			records, _, err := decodeRecords(partition.Records, position{}, (*segment.Batch).Records)
			if err != nil {
				return 0, attempt, err
			}
			for _, r := range records {
				attempt.sends = append(attempt.sends, sendID{topicPartition{topic.Topic, partition.Partition}, r.Value})
			}
		}
	}
	return correlation, attempt, nil
}

// decodeRecords returns the records from a position on, and the position after the last batch.
func decodeRecords(data []byte, from position, decode func(*segment.Batch) ([]history.Record, error)) ([]history.Record, position, error) {
	batches, err := segment.Parse(data)
	if err != nil {
		return nil, from, err
	}
	var all []history.Record
	next := from
	for i := range batches {
		records, err := decode(&batches[i])
		if err != nil {
			return nil, from, err
		}
		for _, r := range records {
			if r.Offset >= from.offset {
				all = append(all, r)
			}
		}
		if batches[i].Next > next.offset {
			next = position{batches[i].Next, batches[i].Epoch}
		}
	}
	return all, next, nil
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unread = append(t.unread, p[:n]...)
	for len(t.unread) >= 4 {
		end := 4 + int64(binary.BigEndian.Uint32(t.unread))
		if end > int64(len(t.unread)) {
			break
		}
		t.answered(t.unread[:end])
		t.unread = t.unread[end:]
	}
	return n, err
}

func (t *tap) answered(frame []byte) {
	b := kbin.Reader{Src: frame[4:]}
	correlation := b.Int32()
	attempt, ok := t.inFlight[correlation]
	if !ok {
		return
	}
	delete(t.inFlight, correlation)
	response := kmsg.ProduceResponse{Version: attempt.version}
	if err := wiretap.DecodeResponse(frame, &response); err != nil {
		t.failed(fmt.Errorf("decoding a produce response: %w", err))
		return
	}
	refusals := map[topicPartition]*kerr.Error{}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			refusals[topicPartition{topic.Topic, partition.Partition}] = kerr.TypedErrorForCode(partition.ErrorCode)
		}
	}
	for _, id := range attempt.sends {
		if err := refusals[id.topicPartition]; err != nil {
			t.ledger.refused(id, err)
		}
	}
}

func (t *tap) Close() error {
	t.mu.Lock()
	produced := t.produced
	t.mu.Unlock()
	if produced {
		t.dropped()
	}
	return t.Conn.Close()
}
