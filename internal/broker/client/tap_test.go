package client

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/segment/segmenttest"
)

// wire is a connection whose far end is the test.
type wire struct {
	net.Conn
	sent, answers bytes.Buffer
}

func (w *wire) Write(p []byte) (int, error) { return w.sent.Write(p) }
func (w *wire) Read(p []byte) (int, error)  { return w.answers.Read(p) }

var theSend = sendID{topicPartition{"events", 2}, 42}

func produceFrame(correlation int32) []byte {
	return kmsg.NewRequestFormatter().AppendRequest(nil, &kmsg.ProduceRequest{Version: 12, Topics: []kmsg.ProduceRequestTopic{{
		Topic: "events", Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: 2, Records: segmenttest.Values(0, -1, 41, 42)}},
	}}}, correlation)
}

func answerFrame(correlation int32, err *kerr.Error) []byte {
	frame := (&kmsg.ProduceResponse{Version: 12, Topics: []kmsg.ProduceResponseTopic{{
		Topic: "events", Partitions: []kmsg.ProduceResponseTopicPartition{{Partition: 2, ErrorCode: err.Code}},
	}}}).AppendTo(make([]byte, 9))
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	binary.BigEndian.PutUint32(frame[4:], uint32(correlation))
	return frame
}

func TestSendFailsOnlyIfEveryAttemptDid(t *testing.T) {
	var unanswered *kerr.Error
	for name, c := range map[string]struct {
		acks     history.Acks
		attempts []*kerr.Error
		outcome  history.Outcome
		error    string
	}{
		"never written":        {history.AcksAll, nil, history.Fail, "REQUEST_TIMED_OUT"},
		"always refused":       {history.AcksAll, []*kerr.Error{kerr.NotEnoughReplicas, kerr.NotEnoughReplicas}, history.Fail, "NOT_ENOUGH_REPLICAS"},
		"unanswered":           {history.AcksAll, []*kerr.Error{unanswered}, history.Info, "REQUEST_TIMED_OUT"},
		"unanswered, refused":  {history.AcksAll, []*kerr.Error{unanswered, kerr.NotEnoughReplicas}, history.Info, "NOT_ENOUGH_REPLICAS"},
		"timed out, refused":   {history.AcksAll, []*kerr.Error{kerr.RequestTimedOut, kerr.NotEnoughReplicas}, history.Info, "NOT_ENOUGH_REPLICAS"},
		"appended":             {history.AcksAll, []*kerr.Error{kerr.NotEnoughReplicasAfterAppend}, history.Info, "NOT_ENOUGH_REPLICAS_AFTER_APPEND"},
		"not leader, acks=all": {history.AcksAll, []*kerr.Error{kerr.NotLeaderForPartition}, history.Info, "NOT_LEADER_OR_FOLLOWER"},
		"not leader, acks=1":   {history.AcksLeader, []*kerr.Error{kerr.NotLeaderForPartition}, history.Fail, "NOT_LEADER_OR_FOLLOWER"},
	} {
		t.Run(name, func(t *testing.T) {
			w, l := &wire{}, &ledger{acks: c.acks, sends: map[sendID]*attempts{}}
			conn := &tap{Conn: w, ledger: l, failed: func(err error) { t.Error(err) }, inFlight: map[int32]produceAttempt{}}
			l.open(theSend)
			for i, answer := range c.attempts {
				_, err := conn.Write(produceFrame(int32(i)))
				require.NoError(t, err)
				if answer != unanswered {
					w.answers.Write(answerFrame(int32(i), answer))
				}
			}
			_, err := io.Copy(io.Discard, iotest.OneByteReader(conn))
			require.NoError(t, err)
			outcome, name := l.settle(theSend, context.DeadlineExceeded)
			assert.Equal(t, c.outcome, outcome)
			assert.Equal(t, c.error, name)

			w.sent.Reset()
			_, err = conn.Write(produceFrame(99))
			assert.Equal(t, outcome == history.Fail, err != nil && w.sent.Len() == 0, "only a failed send is kept off the wire")
		})
	}
}
