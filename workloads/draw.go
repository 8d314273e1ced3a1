package workloads

import (
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// Draw sizes the clients of a run on that many partitions. below must return a random number from 0 to n-1.
func Draw(partitions int, below func(n int) int) scenario.Workload {
	among := func(choices ...int) int { return choices[below(len(choices))] }
	w := scenario.Workload{
		Shape:       [...]scenario.Shape{scenario.Steady, scenario.Bursty}[below(2)],
		Producers:   among(1, 1, 2, 2, 3, 5),
		Consumers:   among(0, 1, 1, 2),
		RecordBytes: among(0, 0, 20_000, 600_000),
		ColdStart:   below(3) == 0,
	}
	w.Keyed = partitions > w.Producers || partitions > 1 && below(2) == 0
	w.Interval = time.Duration(among(200, 400, 750, 750, 1500, 3000)*w.Producers) * time.Millisecond
	return w
}
