package sim

import (
	"slices"

	"github.com/ackcheck/ackcheck/internal/cluster/hazard"
)

// journal holds a File as the Log of its changes, so that the two kinds of file
// share one account of what is synced, and of what a crash takes back.
type journal struct {
	Log[change]
	disk  *Disk
	flips []flip // in the order of the changes that they follow
	// cache is the file after its first cached changes, of which the last had cachedSerial.
	cache                []byte
	cached, cachedSerial int
	serial               int
}

// change is one thing that was done to a File.
type change struct {
	kind changeKind
	// offset is where a write begins, the new size, or the index of the first change that a failed sync covered.
	offset int
	data   []byte
	// serial tells it from a change that had its place before a crash.
	serial int
}

type changeKind uint8

const (
	undone changeKind = iota // by a power loss
	written
	resized
	syncFailed
	evicted
)

// flip is a bit that changed on the disk once it held that many changes.
type flip struct {
	after, offset int
	mask          byte
}

func (j *journal) add(c change) {
	j.serial++
	c.serial = j.serial
	j.Append(c)
}

// synced counts the changes that the disk has, or will have before the node goes on.
func (j *journal) synced() int {
	j.settle()
	if n := len(j.syncing); n > 0 {
		return j.syncing[n-1].shared
	}
	return j.durable.shared
}

// stale reports whether the page cache may hold writes that the disk will never get.
func (j *journal) stale() bool {
	for _, c := range slices.Backward(j.entries) {
		if c.kind == syncFailed || c.kind == evicted {
			return c.kind == syncFailed
		}
	}
	return false
}

// image returns the file as a read sees it.
func (j *journal) image() []byte {
	changes := j.entries
	grown := j.cached > 0 && j.cached <= len(changes) && changes[j.cached-1].serial == j.cachedSerial
	if grown && !slices.ContainsFunc(changes[j.cached:], isEviction) {
		for i := j.cached; i < len(changes); i++ {
			j.cache = changes[i].apply(j.cache)
		}
	} else {
		j.cache = j.replay(j.cache[:0], changes)
	}
	j.cached = len(changes)
	if j.cached > 0 {
		j.cachedSerial = changes[j.cached-1].serial
	}
	return j.cache
}

func isEviction(c change) bool { return c.kind == evicted }

// replay applies changes to an empty image, without the writes that failed to sync and have since been evicted.
func (j *journal) replay(image []byte, changes []change) []byte {
	lost := make([]bool, len(changes))
	lostFrom, gone := len(changes), false
	for i, c := range slices.Backward(changes) {
		gone = gone || c.kind == evicted
		if c.kind == syncFailed && gone {
			lostFrom = min(lostFrom, c.offset)
		}
		lost[i] = c.kind == written && i >= lostFrom
	}
	flips := j.flips
	for i := range changes {
		if !lost[i] {
			image = changes[i].apply(image)
		}
		for ; len(flips) > 0 && flips[0].after == i+1; flips = flips[1:] {
			if f := flips[0]; f.offset < len(image) {
				image[f.offset] ^= f.mask
			}
		}
	}
	return image
}

func (c *change) apply(image []byte) []byte {
	if c.kind != written && c.kind != resized {
		return image
	}
	end := c.offset + len(c.data)
	image = append(image, make([]byte, max(0, end-len(image)))...)
	if c.kind == resized {
		return image[:end]
	}
	copy(image[c.offset:], c.data)
	return image
}

func (j *journal) losePower(loss powerLoss) {
	j.settle()
	if loss.torn {
		j.tear()
		loss.keepPercent = 100
	}
	j.Log.losePower(loss)
	j.evict()
	j.flush()
	j.cached = 0
}

// tear leaves each unsynced change undone, whole, or for a write its beginning or its end.
func (j *journal) tear() {
	h := j.host
	j.entries = slices.Clone(j.entries)
	for i := j.durable.shared; i < len(j.entries); i++ {
		c := &j.entries[i]
		if c.kind != written && c.kind != resized {
			continue
		}
		h.owner.hit(hazard.Torn)
		switch cut, fate := h.rand.N(max(1, len(c.data))), h.rand.N(6); {
		case fate < 2:
			c.kind = undone
		case fate == 2 && cut > 0:
			c.data = c.data[:cut]
		case fate == 3:
			c.offset, c.data = c.offset+cut, c.data[cut:]
		}
	}
}

// evict takes no time, since it is for when no process runs.
func (j *journal) evict() {
	if j.stale() {
		j.serial++
		j.entries = append(j.Entries(), change{kind: evicted, serial: j.serial})
	}
}

func (j *journal) interrupt() {
	j.Log.interrupt()
	if j.stale() && j.host.rand.OneIn(2) {
		j.evict()
	}
}

func (j *journal) empty() {
	j.Log.empty()
	j.flips, j.cached = nil, 0
}

// flipBit changes a bit of one of the files that have anything on the disk, and reports whether any has.
func (d *Disk) flipBit() bool {
	var journals []*journal
	var sizes []int
	for _, f := range d.files {
		if j, ok := f.(*journal); ok {
			j.settle()
			if size := len(j.replay(nil, j.entries[:j.durable.shared])); size > 0 {
				journals, sizes = append(journals, j), append(sizes, size)
			}
		}
	}
	if journals == nil {
		return false
	}
	r := &d.host.rand
	i := r.N(len(journals))
	j := journals[i]
	j.flips = append(j.flips, flip{after: j.durable.shared, offset: r.N(sizes[i]), mask: 1 << r.N(8)})
	j.cached = 0
	return true
}
