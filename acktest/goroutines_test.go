package acktest_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/acktest"
	"github.com/ackcheck/ackcheck/cluster/bubble"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// notebook keeps the only copy of the log on server 1.
type notebook struct {
	leads bool
	mu    sync.Mutex
	log   []history.Record
	// file is nil if it keeps the log only in memory.
	file *bubble.File
}

func (n *notebook) Close() error { return nil }

func (n *notebook) Append(_ context.Context, _ history.Partition, v history.Value) (history.Offset, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.leads {
		return 0, bubble.ErrNotLeader
	}
	n.log = append(n.log, history.Record{Offset: history.Offset(len(n.log)), Value: v})
	if n.file != nil {
		_, _ = fmt.Fprintln(n.file, v)
	}
	return history.Offset(len(n.log) - 1), nil
}

func (n *notebook) Read(_ context.Context, _ history.Partition, from history.Offset) ([]history.Record, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.leads {
		return nil, bubble.ErrNotLeader
	}
	return n.log[min(int(from), len(n.log)):], nil
}

// notebooks asks at each restart of server 1 whether it forgets.
func notebooks(forgets func(*bubble.Host) bool) bubble.System {
	return bubble.System{Start: func(host *bubble.Host) (bubble.Server, error) {
		if host.ID() != 1 {
			return &notebook{}, nil
		}
		n, lives := &notebook{leads: true, file: host.Disk().Open("log")}, host.Disk().Open("lives")
		if lives.Size() > 0 && forgets(host) {
			_ = n.file.Truncate(0)
		}
		for i, text := range strings.Fields(string(n.file.Bytes())) {
			value, _ := strconv.Atoi(text)
			n.log = append(n.log, history.Record{Offset: history.Offset(i), Value: history.Value(value)})
		}
		_, err := lives.Write([]byte{0})
		return n, err
	}}
}

var alone = acktest.Options{Runs: 40, Servers: 1}

func never(*bubble.Host) bool { return false }

func TestGoroutinesAreSearchedShrunkAndSaved(t *testing.T) {
	r := record(t)
	acktest.CheckGoroutines(r, notebooks(never), alone)
	assert.Empty(t, r.failure)
	assert.Contains(t, r.log, "the promise held")
	assert.NoDirExists(t, "testdata")

	always := notebooks(func(host *bubble.Host) bool {
		host.Logf("where was I?")
		return true
	})
	t.Setenv("ACKCHECK_TRACE", "1")
	found := acktest.CheckGoroutines(r, always, alone).Counterexample
	require.NotNil(t, found)
	assert.Equal(t, 1, found.Faults)
	assert.Regexp(t, `(?s)\(shrunk; it failed in 10 of 10 replays\).*LOST: .*server 1 logs: where was I\?`, r.failure)
	require.Equal(t, []string{found.File}, saved(t))

	var restarts atomic.Int32
	again := &recorder{TB: t}
	acktest.CheckGoroutines(again, notebooks(func(*bubble.Host) bool { return restarts.Add(1)%2 == 0 }), alone)
	assert.Regexp(t, `(?s)\.yaml fails with seed \d+; it failed in 5 of 10 replays.*LOST: `, again.failure)

	fixed := &recorder{TB: t}
	acktest.CheckGoroutines(fixed, notebooks(never), alone)
	assert.Empty(t, fixed.failure)
}

func TestAFailureThatNeverRepeatsIsStillOne(t *testing.T) {
	var forgot atomic.Bool
	r := record(t)
	cell := acktest.CheckGoroutines(r, notebooks(func(*bubble.Host) bool { return !forgot.Swap(true) }), alone)
	assert.Regexp(t, `(?s)not shrunk.*it failed in 0 of 10 replays.*ANOMALY: lost-write.*Saved as`, r.failure)
	assert.Nil(t, cell.Counterexample)
	assert.Len(t, saved(t), 1)
}

func TestGoingRoundTheHostProvesNothing(t *testing.T) {
	r := record(t)
	acktest.CheckGoroutines(r, notebooks(never), acktest.Options{Runs: 20})
	assert.Contains(t, r.failure, "INCONCLUSIVE: the log does not replicate")

	// This one keeps its log where no power loss finds it.
	kept := map[*scenario.Scenario]*notebook{}
	r = record(t)
	acktest.CheckGoroutines(r, bubble.System{Start: func(host *bubble.Host) (bubble.Server, error) {
		kept[host.Scenario()] = cmp.Or(kept[host.Scenario()], &notebook{leads: true})
		_, err := host.Disk().Open("token").Write([]byte{0})
		return kept[host.Scenario()], err
	}}, acktest.Options{Runs: 40, Servers: 1, Faults: scenario.Outage})
	assert.Contains(t, r.failure, "INCONCLUSIVE: a record was read after every server had lost its memory and its disk")
}

func TestGoroutinesThatHangAreSaved(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	system := notebooks(func(host *bubble.Host) bool {
		host.Logf("last words")
		mu.Lock()
		defer mu.Unlock()
		return false
	})
	system.HangAfter = 300 * time.Millisecond
	r := record(t)
	t.Setenv("ACKCHECK_TRACE", "1")
	acktest.CheckGoroutines(r, system, alone)
	assert.Regexp(t, `(?s)^HUNG: .*waits for a mutex.*TestGoroutinesThatHangAreSaved.*Saved as`, r.failure)
	require.Len(t, saved(t), 1)

	again := &recorder{TB: t}
	acktest.CheckGoroutines(again, system, alone)
	assert.Regexp(t, `(?s)^HUNG: .*logs: last words`, again.failure)
	assert.Len(t, saved(t), 1)
}

func TestAPanicThatEndsTheBinaryLeavesItsScenario(t *testing.T) {
	if os.Getenv("DOOMED") != "" {
		acktest.CheckGoroutines(t, notebooks(func(*bubble.Host) bool {
			go panic("beyond recovery")
			return false
		}), alone)
		return
	}
	binary, err := os.Executable()
	require.NoError(t, err)
	r := record(t)
	cmd := exec.Command(binary, "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "DOOMED=1")
	out, _ := cmd.CombinedOutput()
	require.Contains(t, string(out), "panic: beyond recovery")
	require.Equal(t, "running.yaml", filepath.Base(saved(t)[0]))

	acktest.CheckGoroutines(r, notebooks(func(*bubble.Host) bool { panic("caught") }), alone)
	require.Len(t, saved(t), 1)
	assert.Contains(t, r.log, "last ended in the scenario that is now "+saved(t)[0])
	assert.Contains(t, r.failure, saved(t)[0]+" fails")
}
