package bubble

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Disk is a server's files. A change to one survives a kill, but survives a power loss only once
// it is synced: nothing is written back by itself. Making, renaming and removing a file are
// durable at once. It is safe for concurrent use.
type Disk struct {
	mu    sync.Mutex
	files map[string]*File
	rand  rng.Rand
	// syncTime is how long a sync usually takes, and slowBy what faults add to that.
	syncTime, slowBy time.Duration
	changed          bool
	// retired is closed when its server dies, and the next life goes on with a copy.
	retired chan struct{}
}

func newDisk(rand rng.Rand, instantSync bool) *Disk {
	d := &Disk{files: map[string]*File{}, rand: rand, retired: make(chan struct{})}
	if !instantSync {
		d.syncTime = d.rand.LogBetween(250*time.Microsecond, 16*time.Millisecond)
	}
	return d
}

// Open returns the file with the given name, which is empty if it is new. It needs no closing.
func (d *Disk) Open(name string) *File {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[name] == nil {
		d.files[name] = &File{disk: d}
	}
	return d.files[name]
}

// Names lists the files, in order.
func (d *Disk) Names() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.files))
}

// Rename gives a file a new name, in place of any that has it. It does not sync the file.
func (d *Disk) Rename(from, to string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.files[from]
	if f == nil {
		return &fs.PathError{Op: "rename", Path: from, Err: fs.ErrNotExist}
	}
	delete(d.files, from)
	d.files[to], d.changed = f, true
	return nil
}

// Remove removes a file.
func (d *Disk) Remove(name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[name] == nil {
		return &fs.PathError{Op: "remove", Path: name, Err: fs.ErrNotExist}
	}
	delete(d.files, name)
	d.changed = true
	return nil
}

func (d *Disk) slowDown(by time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.slowBy += by
}

func (d *Disk) retire() { close(d.retired) }

// takeChange reports whether any file has changed since it was last called.
func (d *Disk) takeChange() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	changed := d.changed
	d.changed = false
	return changed
}

// snapshot is a copy whose syncs take no time.
func (d *Disk) snapshot() *Disk {
	copied := d.after(&cluster.Action{Do: scenario.Kill})
	copied.syncTime = 0
	return copied
}

// after returns a copy, as a fault that ends the process leaves it.
func (d *Disk) after(a *cluster.Action) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := &Disk{
		files: map[string]*File{}, rand: d.rand, syncTime: d.syncTime, slowBy: d.slowBy,
		changed: true, retired: make(chan struct{}),
	}
	if a.Do == scenario.Wipe {
		return next
	}
	for name, f := range d.files {
		copied := &File{disk: next, data: bytes.Clone(f.data), durable: bytes.Clone(f.durable), unsynced: slices.Clone(f.unsynced)}
		switch a.Do {
		case scenario.Stop:
			copied.writeBack(len(copied.unsynced))
		case scenario.PowerLoss:
			copied.losePower(a.KeepPercent, a.Untruncate)
		}
		next.files[name] = copied
	}
	return next
}
