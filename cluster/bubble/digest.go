package bubble

import (
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
)

// Digests is as in package sim, with the server's own files for its disk.
func (d *door) Digests(b history.BrokerID) (heard, stored uint64) {
	if d.err != nil {
		return 0, 0
	}
	heard, _ = d.world.sim.Digests(b)
	return heard, d.world.machines[b].disk.digest()
}

func (d *Disk) digest() (sum uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, f := range d.files {
		sum += rng.Mix(rng.Label(name + "\x00" + string(f.data)))
	}
	return sum
}
