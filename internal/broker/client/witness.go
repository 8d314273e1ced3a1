package client

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/ackcheck/ackcheck/history"
)

const (
	// witnessWait bounds how late a witness takes up a new leadership. Records
	// wake its fetch at once.
	witnessWait  = 100 * time.Millisecond
	witnessPause = 20 * time.Millisecond
)

// Sighting is what a leader showed below its high watermark.
type Sighting struct {
	Leader
	Partition     history.Partition
	HighWatermark history.Offset
	Records       []history.Record
}

// Witness reads whatever one broker commits as leader. It keeps reading from a
// deposed leader until that broker itself says that its epoch is over.
type Witness struct {
	reader *Reader
	broker history.BrokerID

	mu   sync.Mutex
	led  map[history.Partition]wanted
	news chan struct{}
}

// NewWitness returns a witness of a broker that leads nothing yet.
func NewWitness(r *Reader, broker history.BrokerID) *Witness {
	return &Witness{reader: r, broker: broker, led: map[history.Partition]wanted{}, news: make(chan struct{}, 1)}
}

// Leads says that the controller has made the broker leader in the given
// epoch. Its log may have changed since it last led, so reading starts over.
func (w *Witness) Leads(p history.Partition, epoch history.LeaderEpoch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if known, ok := w.led[p]; !ok || known.epoch < epoch {
		w.led[p] = wanted{w.reader.cluster.locate(p), epoch, logStart}
		select {
		case w.news <- struct{}{}:
		default:
		}
	}
}

// Run reports each answer of the leader until ctx ends.
func (w *Witness) Run(ctx context.Context, saw func(Sighting)) {
	for ctx.Err() == nil {
		w.mu.Lock()
		partitions := slices.Sorted(maps.Keys(w.led))
		wants := make([]wanted, len(partitions))
		for i, p := range partitions {
			wants[i] = w.led[p]
		}
		w.mu.Unlock()
		if len(wants) == 0 {
			select {
			case <-w.news:
			case <-ctx.Done():
			}
			continue
		}
		answers, err := w.reader.fetch(ctx, w.broker, witnessWait, wants...)
		if err != nil {
			Sleep(ctx, witnessWait) // the broker is down or paused
			continue
		}
		refused := false
		for i, f := range answers {
			if errors.Is(f.err, kerr.OffsetOutOfRange) {
				f.next, f.err = w.reader.seek(ctx, partitions[i], Leader{w.broker, wants[i].epoch}, earliest)
				f.highWatermark = f.next.offset
			}
			w.advance(partitions[i], wants[i], f)
			if f.err != nil {
				refused = true
			} else {
				saw(Sighting{Leader{w.broker, wants[i].epoch}, partitions[i], f.highWatermark, f.records})
			}
		}
		if refused {
			Sleep(ctx, witnessPause)
		}
	}
}

func (w *Witness) advance(p history.Partition, asked wanted, f fetched) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.led[p] != asked:
	case errors.Is(f.err, kerr.FencedLeaderEpoch):
		delete(w.led, p)
	case f.err == nil:
		asked.from = f.next
		w.led[p] = asked
	}
}
