// Package disk follows a broker's log directory, to say what it holds and to
// emulate what a power loss would take from it.
package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/segment"
)

// Writeback is the age at which Linux writes a dirty page by itself.
const Writeback = 30 * time.Second

// maxBytes keeps a log well inside one segment, since only the newest is followed.
const maxBytes = 900 << 20

// Replica is one broker's copy of a partition. It is safe for concurrent use.
type Replica struct {
	// Decode gives the values of a batch. Change it only before the first scan.
	Decode func(*segment.Batch) ([]history.Record, error)

	dirs    []string
	changed func([]history.Record)

	mu            sync.Mutex
	path          string
	tail          *segment.Tail
	flushMessages int
	batches       []batch
	flushed       int // how many batches are known to be on the disk itself
	records       []history.Record
}

type batch struct {
	written time.Time
	end     int // how many records the log holds up to the end of this batch
}

// Follow returns the replica kept in any one of some folders. If changed is not nil it is given the
// whole log after each change, and may keep it but not alter it.
func Follow(dirs []string, flushMessages int, changed func([]history.Record)) *Replica {
	path := filepath.Join(dirs[0], segment.FirstFile)
	return &Replica{Decode: (*segment.Batch).Records, dirs: dirs, path: path, changed: changed, tail: segment.NewTail(path), flushMessages: flushMessages}
}

// SetFlushMessages follows a change of the topic's flush.messages.
func (r *Replica) SetFlushMessages(n int, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.scan(now)
	r.flushMessages = n
	return err
}

// Scan takes what is new in the file to have been written now.
func (r *Replica) Scan(now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.scan(now)
}

// Flushed notes that the broker has fsynced the whole log.
func (r *Replica) Flushed(now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.scan(now)
	r.flushed = len(r.batches)
	return err
}

// LosePower cuts the log of a dead broker back to what had reached the disk,
// plus keepPercent of the batches after that. Checkpoints, indexes and the
// epoch cache are left ahead of the log, for Kafka's recovery to repair as it
// must after a real power loss.
func (r *Replica) LosePower(keepPercent int, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.scan(now); err != nil || len(r.batches) == 0 {
		return err
	}
	safe := r.flushed
	for safe < len(r.batches) && now.Sub(r.batches[safe].written) >= Writeback {
		safe++
	}
	r.flushed = safe + (len(r.batches)-safe)*keepPercent/100
	if err := os.Truncate(r.path, r.tail.Size(r.flushed)); err != nil {
		return err
	}
	return r.scan(now)
}

// relocate looks for the segment once its file has gone: the log may have started afresh, here or on another disk.
func (r *Replica) relocate() {
	if _, err := os.Stat(r.path); err == nil {
		return
	}
	for _, dir := range r.dirs {
		entries, _ := os.ReadDir(dir) // A replica that is not here has no folder.
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".log" {
				r.path = filepath.Join(dir, entry.Name())
				r.tail = segment.NewTail(r.path)
			}
		}
	}
}

func (r *Replica) scan(now time.Time) error {
	r.relocate()
	kept, added, err := r.tail.Poll()
	if err != nil || kept == len(r.batches) && len(added) == 0 {
		return err
	}
	if kept < len(r.batches) {
		// The capacity goes too, so that logs already handed out stay as they were.
		end := r.recordsIn(kept)
		r.batches, r.records, r.flushed = r.batches[:kept], r.records[:end:end], min(r.flushed, kept)
	}
	for i := range added {
		records, err := r.Decode(&added[i])
		if err != nil {
			return fmt.Errorf("%s: %w", r.path, err)
		}
		r.records = append(r.records, records...)
		r.batches = append(r.batches, batch{now, len(r.records)})
		if len(r.records)-r.recordsIn(r.flushed) >= r.flushMessages {
			r.flushed = len(r.batches)
		}
	}
	if r.tail.Size(len(r.batches)) > maxBytes {
		return fmt.Errorf("a partition outgrew %d MiB, the limit on real brokers: send fewer or smaller records", maxBytes>>20)
	}
	if r.changed != nil {
		r.changed(r.records[:len(r.records):len(r.records)])
	}
	return nil
}

func (r *Replica) recordsIn(batches int) int {
	if batches == 0 {
		return 0
	}
	return r.batches[batches-1].end
}
