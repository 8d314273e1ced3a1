package draw

import (
	"time"

	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Seed draws a run's seed, short enough to read in a scenario file.
func Seed(r *rng.Rand) uint64 { return r.Uint64() >> 24 }

// Workload draws the clients of a run, on that many partitions.
func (d *Drawer) Workload(partitions int) scenario.Workload {
	w := scenario.Workload{
		Shape:       rng.Pick(&d.Rand, scenario.Steady, scenario.Bursty),
		Producers:   rng.Weighted[int]{{2, 1}, {2, 2}, {1, 3}, {1, 5}}.Pick(&d.Rand),
		Consumers:   rng.Weighted[int]{{1, 0}, {2, 1}, {1, 2}}.Pick(&d.Rand),
		RecordBytes: rng.Weighted[int]{{2, 0}, {1, 20_000}, {1, 600_000}}.Pick(&d.Rand),
		ColdStart:   d.OneIn(3),
	}
	w.Keyed = partitions > w.Producers || partitions > 1 && d.OneIn(2)
	millis := rng.Weighted[int]{{1, 200}, {1, 400}, {2, 750}, {1, 1500}, {1, 3000}}.Pick(&d.Rand)
	w.Interval = time.Duration(millis*w.Producers) * time.Millisecond
	return w
}
