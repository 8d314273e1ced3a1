//go:build unix

package main

import (
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/ackcheck/ackcheck/internal/mutants/outcome"
)

const (
	maxMemory = 1 << 30
	maxStack  = 64 << 20
	// maxStall is thousands of times what a run takes.
	maxStall = 5 * time.Second
)

// watch ends the trial at a limit. Times are the processor's, so that a busy machine catches no mutant.
func (t *trial) watch(stall, total time.Duration) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	var runs int64
	var lastRun time.Duration
	for range time.Tick(50 * time.Millisecond) {
		now := processorTime()
		if n := t.runs.Load(); n != runs {
			runs, lastRun = n, now
		}
		metrics.Read(memory)
		switch {
		case memory[0].Value.Uint64() > maxMemory:
			t.end(outcome.Outcome{Kind: outcome.OutOfMemory})
		case now-lastRun > stall:
			t.end(outcome.Outcome{Kind: outcome.Hang, Detail: "no run ended in " + stall.String()})
		case now > total:
			t.end(outcome.Outcome{Kind: outcome.Hang, Detail: "the table took over " + total.String()})
		}
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
