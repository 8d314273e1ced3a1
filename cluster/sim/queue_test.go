package sim

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/rng"
)

func TestQueuePopsInOrder(t *testing.T) {
	r := rng.New(1)
	q := new(queue).emptied()
	var pending []key
	for range 20_000 {
		if len(pending) == 0 || r.N(100) < 52 {
			k := key(r.N(1000))
			q.push(k)
			pending = append(pending, k)
			continue
		}
		if r.OneIn(100) {
			halve := func(k key) key { return k / 2 }
			q.rekey(halve)
			for i, k := range pending {
				pending[i] = halve(k)
			}
		}
		least := slices.Index(pending, slices.Min(pending))
		require.Equal(t, pending[least], q.first())
		q.dropFirst()
		pending = slices.Delete(pending, least, least+1)
	}
}

// BenchmarkBareLoop is the limit for any simulator: a binary heap of 30 pending
// 32-byte events, each of which only schedules the next.
func BenchmarkBareLoop(b *testing.B) {
	type event struct{ at, sequence, to, payload uint64 }
	r := rng.New(1)
	heap := make([]event, 30)
	for b.Loop() {
		e := heap[0]
		last := heap[len(heap)-1]
		rest, i := heap[:len(heap)-1], 0
		for child := 1; child < len(rest); child = 2*i + 1 {
			if child+1 < len(rest) && rest[child+1].at < rest[child].at {
				child++
			}
			if last.at <= rest[child].at {
				break
			}
			rest[i], i = rest[child], child
		}
		rest[i] = last
		e.at, e.sequence, e.to, e.payload = e.at+uint64(r.N(1000)), e.sequence+1, e.payload, e.to
		for i = len(heap) - 1; i > 0 && heap[(i-1)/2].at > e.at; i = (i - 1) / 2 {
			heap[i] = heap[(i-1)/2]
		}
		heap[i] = e
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds()/1e6, "Mevents/s")
}
