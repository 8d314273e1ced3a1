//go:build unix

// Package watch ends the process of one mutant: with the outcome that it is given, or at a limit of time or memory.
package watch

import (
	"encoding/json"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
)

const (
	maxMemory = 1 << 30
	maxStack  = 64 << 20
)

// Watch is the one way out of its process.
type Watch struct {
	// Runs counts those that have ended.
	Runs   atomic.Int64
	out    io.Writer
	ending sync.Mutex
}

// Start sets the limits: stall between the ends of two runs, and total for the process.
// Times are the processor's, so that a busy machine catches no mutant.
func Start(out io.Writer, stall, total time.Duration) *Watch {
	debug.SetMaxStack(maxStack)
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(maxMemory / 2)
	w := &Watch{out: out}
	go w.enforce(stall, total)
	return w
}

// End prints the first outcome that it is given, and exits.
func (w *Watch) End(o outcome.Outcome) {
	w.ending.Lock()
	o.Runs = w.Runs.Load()
	if err := json.NewEncoder(w.out).Encode(o); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func (w *Watch) enforce(stall, total time.Duration) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	var runs int64
	var lastRun time.Duration
	for range time.Tick(50 * time.Millisecond) {
		now := processorTime()
		if n := w.Runs.Load(); n != runs {
			runs, lastRun = n, now
		}
		metrics.Read(memory)
		switch {
		case memory[0].Value.Uint64() > maxMemory:
			w.End(outcome.Outcome{Kind: outcome.OutOfMemory})
		case now > total:
			w.End(outcome.Outcome{Kind: outcome.Hang, Detail: "it took over " + total.String()})
		case now-lastRun > stall:
			w.End(outcome.Outcome{Kind: outcome.Hang, Detail: "no run ended in " + stall.String()})
		}
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
