// Package virtual runs goroutines in the virtual time of a [testing/synctest] bubble,
// and says why when that time stands still or the goroutines do not end.
package virtual

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	defaultPatience = 10 * time.Second
	lookInterval    = 100 * time.Millisecond
	// lastPulse outlasts any run. After it, a bubble in which everything waits for good ends.
	lastPulse = 72 * time.Hour
)

// Stuck is the error of a bubble whose goroutines did not get on.
type Stuck struct {
	Reason string
	// Stacks are those of the goroutines that are to blame.
	Stacks string
	// Hung says that the bubble is still there, and may be using a core, since Go cannot end a goroutine.
	Hung bool
}

func (s *Stuck) Error() string { return s.Reason + "\n\n" + s.Stacks }

// Bubble is one, as seen from outside.
type Bubble struct {
	patience time.Duration
	// id is how the runtime names it in stacks.
	id atomic.Pointer[string]
	// pulses counts its seconds.
	pulses atomic.Int64
	ended  chan struct{}
	err    error
}

// Start calls f in a new bubble. That hangs if its clock does not advance by a
// second within patience of real time, for which zero means 10 s.
func Start(patience time.Duration, f func()) *Bubble {
	b := &Bubble{patience: cmp.Or(patience, defaultPatience), ended: make(chan struct{})}
	go func() {
		defer close(b.ended)
		defer b.noteLeftovers()
		// The bubble gets a T of its own: it may outlive the test, and a benchmark has none to give.
		synctest.Test(new(testing.T), func(*testing.T) {
			defer b.notePanic()
			b.id.Store(new(ownBubble()))
			stop := make(chan struct{})
			defer close(stop)
			go b.pulse(stop)
			f()
		})
	}()
	return b
}

func (b *Bubble) pulse(stop <-chan struct{}) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for range lastPulse / time.Second {
		select {
		case <-ticker.C:
			b.pulses.Add(1)
		case <-stop:
			return
		}
	}
}

func (b *Bubble) notePanic() {
	if cause := recover(); cause != nil {
		b.err = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
	}
}

// noteLeftovers takes the panic by which synctest reports goroutines that never end.
func (b *Bubble) noteLeftovers() {
	switch cause := recover(); {
	case cause == nil || b.err != nil:
	case strings.HasPrefix(fmt.Sprint(cause), "deadlock"):
		b.err = leftovers(b.goroutines())
	default:
		b.err = fmt.Errorf("starting a bubble: %v", cause)
	}
}

// Await waits for a signal from inside, or for the bubble to end or hang. The signal may be nil.
func (b *Bubble) Await(signal <-chan struct{}) error {
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	// Counting looks, not time, spares a process that was suspended.
	for looks, last := 0, b.pulses.Load(); ; {
		select {
		case <-signal:
			return nil
		case <-b.ended:
			return b.err
		case <-ticker.C:
		}
		looks++
		if now := b.pulses.Load(); now != last {
			looks, last = 0, now
		}
		if waited := time.Duration(looks) * lookInterval; waited >= b.patience {
			return hang(b.goroutines(), waited)
		}
	}
}
