package bubble_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/bubble"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

var everything = &scenario.Promise{Committed: true, Acknowledged: true, Idempotent: true}

// with is the solo log, with something else done as each server starts.
func with(start func(*bubble.Host)) bubble.System {
	return bubble.System{Start: func(host *bubble.Host) (bubble.Server, error) {
		start(host)
		return newSolo(host, (*bubble.File).Sync)
	}}
}

func try(t *testing.T, system bubble.System, steps string) (*results.Run, error) {
	s, err := scenario.Parse("", []byte("version: 1\nsteps: ["+steps+"]"))
	require.NoError(t, err)
	return ackcheck.Run(t.Context(), bubble.New(system), s, ackcheck.Options{Promise: everything, Story: true})
}

func play(t *testing.T, system bubble.System, steps string) *results.Run {
	run, err := try(t, system, steps)
	require.NoError(t, err)
	require.Empty(t, run.Crash)
	return run
}

// sleep reports whether the server has yet to be closed.
func sleep(host *bubble.Host, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-host.Context().Done():
		return false
	}
}

func TestAStorySaysWhoHoldsTheRecord(t *testing.T) {
	run := play(t, bubble.System{Records: records, Start: func(host *bubble.Host) (bubble.Server, error) {
		return newSolo(host, func(*bubble.File) error { return nil })
	}}, "{send: a}, {kill: 1, for: 1s}, {power-loss: 1, after: 20s}")
	assert.Equal(t, checker.Invalid, run.Verdict)
	assert.Regexp(t, `(?s)a is stored on \w+ 1.*kill.*power loss.* 1 loses a, the last copy.*LOST: a`, strings.Join(run.Story.Lines, "\n"))
}

func TestTheTraceHasTheLivingServersOwnLines(t *testing.T) {
	s, err := scenario.Parse("", []byte("version: 1\nsteps: [{send: a}, {kill: 2, after: 1s}]"))
	require.NoError(t, err)
	var lines []string
	_, err = ackcheck.Run(t.Context(), bubble.New(with(func(host *bubble.Host) {
		fmt.Fprintf(host.Log(), "one\ntwo\n")
		context.AfterFunc(host.Context(), func() { host.Logf("from the grave") })
	})), s, ackcheck.Options{Trace: func(_ time.Duration, line string) { lines = append(lines, line) }})
	require.NoError(t, err)
	assert.Subset(t, lines, []string{"server 2 starts", "server 2 logs: one", "server 2 logs: two"})
	assert.NotRegexp(t, "grave|controller", strings.Join(lines, "\n"))
}

// slowFirst takes longer over odd records than over even ones.
type slowFirst struct{ *solo }

func (s slowFirst) Append(ctx context.Context, p history.Partition, v history.Value) (history.Offset, error) {
	time.Sleep(time.Duration(v%2) * time.Second)
	return s.solo.Append(ctx, p, v)
}

func TestAClientsRecordsAreHandedOverInOrder(t *testing.T) {
	run := play(t, bubble.System{Start: func(host *bubble.Host) (bubble.Server, error) {
		s, err := newSolo(host, (*bubble.File).Sync)
		return slowFirst{s}, err
	}}, "{send: a, after: 1s, async: true}, {send: b, async: true}, {read: [a, b], after: 3s}")
	assert.Equal(t, checker.Valid, run.Verdict)
	assert.Empty(t, run.Unmet)
}

func TestAFaultThatItLacksIsRefused(t *testing.T) {
	instant := with(func(*bubble.Host) {})
	instant.InstantSync = true
	for _, step := range []string{"{pause: 1}", "{slow-disk: 1, delay: 1s}", "{move-leader: 2}", "{kill: controller}", "{cut: 1, traffic: heartbeats}"} {
		_, err := try(t, instant, step)
		assert.ErrorIs(t, err, cluster.ErrUnsupported, step)
	}
}

type closer struct {
	*solo
	close func()
}

func (c closer) Close() error {
	c.close()
	return nil
}

func TestMistakesAreFindings(t *testing.T) {
	onSecond := func(f func(*bubble.Host)) bubble.System {
		return with(func(host *bubble.Host) {
			if host.ID() == 2 {
				host.Go(func() { f(host) })
			}
		})
	}
	for want, system := range map[string]bubble.System{
		`(?s)^server 2 panicked: oops.*bubble_test.go`: onSecond(func(*bubble.Host) { panic("oops") }),
		`^server 2 ended its goroutine`:                onSecond(func(*bubble.Host) { runtime.Goexit() }),
		`^server 2 panicked: .*out of range`:           onSecond(func(host *bubble.Host) { host.ReportLeader(9, 1) }),
		`(?s)^1 goroutine never ended.*time.Sleep.*bubble_test.go`: onSecond(func(*bubble.Host) {
			for {
				time.Sleep(time.Second)
			}
		}),
		`^server 2 is in a message storm`: onSecond(func(host *bubble.Host) {
			_, _ = host.Listen(1)
			conn, _ := host.Dial(host.Context(), "tcp", host.Address(2, 1))
			for range 200_000 {
				_, _ = conn.Write([]byte{0})
			}
		}),
		`^server \d did not start: no luck`: {Start: func(*bubble.Host) (bubble.Server, error) { return nil, errors.New("no luck") }},
		`^server \d panicked: too late`: {Start: func(host *bubble.Host) (bubble.Server, error) {
			s, err := newSolo(host, (*bubble.File).Sync)
			return closer{s, func() { panic("too late") }}, err
		}},
	} {
		run, err := try(t, system, "{send: a}")
		require.NoError(t, err, want)
		assert.Regexp(t, want, run.Crash)
		assert.Equal(t, checker.Invalid, run.Verdict)
	}

	slowToEnd := onSecond(func(host *bubble.Host) {
		<-host.Context().Done()
		time.Sleep(50 * time.Second)
	})
	assert.Equal(t, checker.Valid, play(t, slowToEnd, "{send: a}").Verdict)
}

func syncUnderMutex(host *bubble.Host, mu *sync.Mutex) {
	mu.Lock()
	defer mu.Unlock()
	_ = host.Disk().Open("other").Sync()
}

func TestAHangNamesItsCause(t *testing.T) {
	pipe, far, err := os.Pipe()
	require.NoError(t, err)
	outside, over := make(chan struct{}), atomic.Bool{}
	defer func() {
		close(outside)
		over.Store(true)
		assert.NoError(t, errors.Join(far.Close(), pipe.Close()))
	}()
	contended := func(host *bubble.Host) {
		var mu sync.Mutex
		go syncUnderMutex(host, &mu)
		syncUnderMutex(host, &mu)
	}
	for _, test := range []struct {
		want  string
		stuck func(*bubble.Host)
	}{
		{`waits for a mutex.*syncUnderMutex.*The holder.*\(\*File\)\.Sync`, contended},
		{`waits for real I/O.*os\.\(\*File\)\.Read`, func(*bubble.Host) { _, _ = pipe.Read(make([]byte, 1)) }},
		{`waits on a channel .* outside.*bubble_test.go`, func(*bubble.Host) { <-outside }},
		{`busy loop.*bubble_test.go`, func(*bubble.Host) {
			for !over.Load() {
				runtime.Gosched()
			}
		}},
	} {
		system := with(func(host *bubble.Host) {
			if host.ID() == 2 && sleep(host, 2*time.Second) {
				test.stuck(host)
			}
		})
		system.HangAfter = 300 * time.Millisecond
		_, err := try(t, system, "{send: a, after: 5s}")
		hang, ok := errors.AsType[*cluster.Hang](err)
		require.True(t, ok, "%s: %v", test.want, err)
		assert.Regexp(t, "(?s)"+test.want, hang.Error())
		assert.Len(t, hang.Scenario.Steps, 1)
	}

	instant := with(contended)
	instant.InstantSync = true
	assert.Equal(t, checker.Valid, play(t, instant, "{send: a}").Verdict)
}
