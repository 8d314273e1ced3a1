package bubble

import (
	"bytes"
	"fmt"
	"io"
	"time"
)

const (
	// maxFileBytes turns a wild offset into an error, before it takes the machine's memory.
	maxFileBytes = 1 << 30
	// retiredSync is how long a sync takes once the server is dead: no time would make a loop of them a busy one.
	retiredSync = 100 * time.Microsecond
)

// File is bytes on a Disk. Its methods are those of os.File, opened for appending.
type File struct {
	disk *Disk
	// data is what a read sees: durable, with unsynced done to it in order.
	data, durable []byte
	unsynced      []change
	// synced counts the changes that have left unsynced.
	synced int
	// busyUntil is when the last sync that has begun will end.
	busyUntil time.Time
}

// change writes data at an offset, or else makes that the file's size.
type change struct {
	at        int
	data      []byte
	truncates bool
}

func (c change) doneTo(file []byte) []byte {
	if end := c.at + len(c.data); end > len(file) {
		file = append(file, make([]byte, end-len(file))...)
	}
	if c.truncates {
		return file[:c.at]
	}
	copy(file[c.at:], c.data)
	return file
}

// change needs the disk's lock.
func (f *File) change(at int64, data []byte, truncates bool) (int, error) {
	if at < 0 || at > maxFileBytes-int64(len(data)) {
		return 0, fmt.Errorf("a file holds from 0 to %d bytes, so nothing fits at offset %d", maxFileBytes, at)
	}
	if c := (change{int(at), bytes.Clone(data), truncates}); len(data) > 0 || truncates && c.at != len(f.data) {
		f.data, f.unsynced, f.disk.changed = c.doneTo(f.data), append(f.unsynced, c), true
	}
	return len(data), nil
}

// Write appends.
func (f *File) Write(p []byte) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return f.change(int64(len(f.data)), p, false)
}

// WriteAt writes at an offset. Any gap before it reads as zeros.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return f.change(offset, p, false)
}

// Truncate changes the file's size. Like a write, a power loss can undo it until it is synced.
func (f *File) Truncate(size int64) error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	_, err := f.change(size, nil, true)
	return err
}

// ReadAt reads from an offset, as io.ReaderAt says.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	n, err := bytes.NewReader(f.data).ReadAt(p, offset)
	if len(p) == 0 && err == io.EOF {
		return 0, nil
	}
	return n, err
}

// Bytes returns a copy of all that the file holds.
func (f *File) Bytes() []byte {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return bytes.Clone(f.data)
}

// Size returns how many bytes it holds.
func (f *File) Size() int64 {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return int64(len(f.data))
}

// Sync is fsync. It takes virtual time, while other goroutines go on, and then makes durable what
// was written before it was called. A file's syncs end in the order in which they began.
//
// A goroutine that waits meanwhile for a sync.Mutex which the caller holds stops the clock.
// Use a channel for that lock, or set System.InstantSync.
func (f *File) Sync() error {
	d := f.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	covered := f.synced + len(f.unsynced)
	if d.syncTime > 0 {
		took := max(time.Until(f.busyUntil), 0) + d.slowBy + d.rand.Between(d.syncTime, 2*d.syncTime)
		f.busyUntil = time.Now().Add(took)
		d.mu.Unlock()
		select {
		case <-time.After(took):
		case <-d.retired:
			time.Sleep(retiredSync)
		}
		d.mu.Lock()
	}
	f.writeBack(max(covered-f.synced, 0))
	return nil
}

// writeBack makes the oldest n changes durable.
func (f *File) writeBack(n int) {
	for _, c := range f.unsynced[:n] {
		f.durable = c.doneTo(f.durable)
	}
	f.unsynced, f.synced = f.unsynced[n:], f.synced+n
}

// losePower keeps the oldest of the unsynced bytes, so the last write that it keeps may be torn.
// A truncation counts for one byte.
func (f *File) losePower(keepPercent int, untruncate bool) {
	room := 0
	for _, c := range f.unsynced {
		room += max(len(c.data), 1)
	}
	room = room * keepPercent / 100
	for _, c := range f.unsynced {
		if room == 0 || c.truncates && untruncate {
			break
		}
		c.data = c.data[:min(len(c.data), room)]
		f.durable, room = c.doneTo(f.durable), room-max(len(c.data), 1)
	}
	f.data, f.unsynced = bytes.Clone(f.durable), nil
}
