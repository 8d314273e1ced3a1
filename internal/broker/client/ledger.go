package client

import (
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/ackcheck/ackcheck/history"
)

// sendID names a send.
type sendID struct {
	topicPartition
	value history.Value
}

// ledger counts the attempts of each send as they cross the socket. franz-go
// reports only how a send ended, and the last error proves nothing about the
// attempts before it.
type ledger struct {
	acks history.Acks

	mu    sync.Mutex
	sends map[sendID]*attempts
}

type attempts struct {
	// unrefuted counts those that were written and not certainly refused.
	unrefuted int
	lastError *kerr.Error
	// failed is set once the send is reported as certainly not stored.
	failed bool
}

var errGivenUp = errors.New("the request holds a record that was reported as failed")

func (l *ledger) open(id sendID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sends[id] = &attempts{}
}

// writing counts an attempt of each send, or forbids the write if that would
// make a reported failure untrue.
func (l *ledger) writing(ids []sendID) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if a := l.sends[id]; a != nil && a.failed {
			return errGivenUp
		}
	}
	for _, id := range ids {
		if a := l.sends[id]; a != nil {
			a.unrefuted++
		}
	}
	return nil
}

// refused notes a broker's error for one attempt.
func (l *ledger) refused(id sendID, err *kerr.Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.sends[id]; a != nil {
		a.lastError = err
		if l.certain(err) {
			a.unrefuted--
		}
	}
}

// certain reports whether a broker gives this error only before it appends.
func (l *ledger) certain(err *kerr.Error) bool {
	switch err {
	case kerr.NotLeaderForPartition:
		// Under acks=all it also answers a write that was waiting for followers.
		return l.acks == history.AcksLeader
	case kerr.NotEnoughReplicas, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID,
		kerr.CorruptMessage, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord,
		kerr.InvalidTimestamp, kerr.InvalidTopicException, kerr.InvalidRequiredAcks,
		kerr.OutOfOrderSequenceNumber, kerr.InvalidProducerEpoch:
		return true
	}
	return false
}

// settle gives the outcome of a send that ended with err, and its error's name.
func (l *ledger) settle(id sendID, err error) (history.Outcome, string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.sends[id]
	if err == nil {
		delete(l.sends, id)
		return history.OK, ""
	}
	if a.lastError != nil {
		err = a.lastError
	}
	if a.unrefuted > 0 {
		delete(l.sends, id)
		return history.Info, errorName(err)
	}
	a.failed = true
	return history.Fail, errorName(err)
}
