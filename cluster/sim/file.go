package sim

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/scenario"
)

// The errors of a File, which come only to a system that asks for them in its Hazards.
var (
	ErrIO      = errors.New("input/output error")
	ErrNoSpace = errors.New("no space left on device")
)

const (
	maxFileBytes = 64 << 20
	// writeTime parts one write from the next, so that a crash can come between any two.
	writeTime = 10 * time.Microsecond
)

// File is a file of bytes. Like a Log it is written through the page cache, and
// it alone can suffer the storage faults of cluster.Hazards.
//
// In one run a server may have 4,096 Files, of 64 MiB each and 128 MiB together, and may
// write 128 MiB to them. Going beyond a total ends the run with an error.
type File struct{ journal *journal }

// OpenFile returns the file with the given name, which is empty if it is new.
func OpenFile(d *Disk, name string) File {
	return File{open(d, name, func() *journal {
		d.admitFile(name)
		return &journal{Log: Log[change]{host: d.host}, disk: d}
	})}
}

// Files returns the names of the Files that are not empty, in order.
func (d *Disk) Files() []string {
	var names []string
	for i, f := range d.files {
		if j, ok := f.(*journal); ok && len(j.image()) > 0 {
			names = append(names, d.names[i])
		}
	}
	return names
}

// Size returns the file's length in bytes.
func (f File) Size() int64 { return int64(len(f.journal.image())) }

// Bytes returns a copy of the whole file.
func (f File) Bytes() []byte { return slices.Clone(f.journal.image()) }

// ReadAt is as in io.ReaderAt.
func (f File) ReadAt(p []byte, offset int64) (int, error) {
	checkOffset(offset)
	image := f.journal.image()
	n := copy(p, image[min(offset, int64(len(image))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// WriteAt is as in io.WriterAt. A write past the end leaves a hole of zeros, and one that fails may be done in part.
func (f File) WriteAt(p []byte, offset int64) (n int, err error) {
	checkOffset(offset)
	checkOffset(offset + int64(len(p)))
	h := f.journal.host
	switch n = len(p); {
	case n == 0:
	case h.failsWrites > 0:
		n, err = h.rand.N(n), h.fail(scenario.FailWrites, ErrIO)
	case h.full > 0 && offset+int64(n) > f.Size():
		n, err = int(max(0, f.Size()-offset)), h.fail(scenario.NoSpace, ErrNoSpace)
	}
	if n > 0 {
		f.change(change{kind: written, offset: int(offset), data: slices.Clone(p[:n])})
	}
	return n, err
}

// Truncate sets the file's size. Like a write, a power loss can undo it until it is synced.
func (f File) Truncate(size int64) error {
	checkOffset(size)
	switch h, was := f.journal.host, f.Size(); {
	case size == was:
	case h.failsWrites > 0:
		return h.fail(scenario.FailWrites, ErrIO)
	case h.full > 0 && size > was:
		return h.fail(scenario.NoSpace, ErrNoSpace)
	default:
		f.change(change{kind: resized, offset: int(size)})
	}
	return nil
}

// Sync is fsync, and waits as Log.Sync does. If it fails then, as on Linux, the writes
// that it covered never reach the disk, even though a later Sync succeeds. They can
// still be read until Evict or a power loss, and after half of all restarts.
func (f File) Sync() error {
	j := f.journal
	if j.host.failsSyncs > 0 {
		j.add(change{kind: syncFailed, offset: j.synced()})
		return j.host.fail(scenario.FailSyncs, ErrIO)
	}
	j.Sync()
	return nil
}

// Evict drops the file's clean pages from the page cache, as posix_fadvise does.
// After Sync and Evict, the file reads as it is on the disk.
func (f File) Evict() {
	if f.journal.stale() {
		f.journal.add(change{kind: evicted})
	}
}

func (f File) change(c change) {
	h := f.journal.host
	f.journal.admit(&c)
	f.journal.add(c)
	if c.kind == resized {
		h.owner.crashPoint(cluster.MarkTruncate)
	}
	h.owner.crashPoint(cluster.MarkWrite)
	h.clock += writeTime
}

func (h *host) fail(fault scenario.Action, err error) error {
	h.owner.hit(string(fault))
	return err
}

func checkOffset(offset int64) {
	if offset < 0 || offset > maxFileBytes {
		panic(fmt.Sprintf("sim: a File's offsets are from 0 to %d, not %d", maxFileBytes, offset))
	}
}
