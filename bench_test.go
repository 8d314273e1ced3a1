package ackcheck

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/search"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// benchmark plays the scenarios in turn along the full path: model, nemesis, history and checker.
func benchmark(b *testing.B, scenarios ...*scenario.Scenario) {
	b.ReportAllocs()
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as the command does
	r, counts := search.NewRunner(model.Kafka(), search.Judging{}), results.NewCounts()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		for _, s := range scenarios {
			t, err := r.Run(context.Background(), s, play.Options{})
			if err != nil {
				b.Fatal(err)
			}
			judge.Count(&counts, t.Facts, &t.Run)
		}
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(counts.Runs)/b.Elapsed().Seconds(), "runs/s")
	b.ReportMetric(float64(counts.Events)/b.Elapsed().Seconds()/1e6, "Mevents/s")
	b.ReportMetric(float64(after.Mallocs-before.Mallocs)/float64(counts.Events), "allocs/event")
}

func BenchmarkFixedSet(b *testing.B) {
	files, err := filepath.Glob("testdata/bench/*.yaml")
	require.NoError(b, err)
	require.NotEmpty(b, files)
	var scenarios []*scenario.Scenario
	for _, file := range files {
		s, err := scenario.Load(file)
		require.NoError(b, err)
		scenarios = append(scenarios, s)
	}
	benchmark(b, scenarios...)
}

func BenchmarkOneScenario(b *testing.B) {
	s, err := scenario.Load("scenarios/stories/clean-failover.yaml")
	require.NoError(b, err)
	benchmark(b, s)
}

// BenchmarkScale kills a leader in the middle of a minute of traffic.
func BenchmarkScale(b *testing.B) {
	for _, size := range [][2]int{{2000, 1}, {20_000, 1}, {2000, 10}, {2000, 100}, {2000, 1000}} {
		records, partitions := size[0], size[1]
		b.Run(fmt.Sprintf("records=%d/partitions=%d", records, partitions), func(b *testing.B) {
			s, err := scenario.Parse("scale", fmt.Appendf(nil, `{version: 1, partitions: %d, settings: {min.insync.replicas: 2},
workload: {producers: 4, consumers: 1, keyed: true, records: %d, interval: %s},
steps: [{kill: leader, after: 30s, for: 10s}, {wait: isr-full, after: 30s}]}`, partitions, records, 4*45*time.Second/time.Duration(records)))
			require.NoError(b, err)
			benchmark(b, s)
		})
	}
}
