package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestFilesHaveLimits(t *testing.T) {
	for want, fill := range map[string]func(*sim.Disk){
		"limit of 4096 files": func(d *sim.Disk) {
			for i := range 4097 {
				sim.OpenFile(d, fmt.Sprint(i))
			}
		},
		"a name of 2000 bytes": func(d *sim.Disk) { sim.OpenFile(d, strings.Repeat("a", 2000)) },
		"128 MiB for all the files": func(d *sim.Disk) {
			for i := range 3 {
				_ = sim.OpenFile(d, fmt.Sprint(i)).Truncate(50 << 20)
			}
		},
		"128 MiB of writes": func(d *sim.Disk) {
			block := make([]byte, 1<<20)
			for range 129 {
				_, _ = sim.OpenFile(d, "a").WriteAt(block, 0)
			}
		},
	} {
		_, err := deliver(t, false, func(e *sim.Env[any]) { fill(e.Disk()) })
		require.ErrorContains(t, err, want)
		assert.False(t, errors.As(err, new(*cluster.Crash)), "a finding would be shrunk")
	}
}

func TestTheFilesOfOneRunDoNotCountInTheNext(t *testing.T) {
	backend := sim.New(sim.System[int]{Server: func(e *env) sim.Node[int] {
		for i := range 1500 {
			sim.OpenFile(e.Disk(), fmt.Sprint(e.Scenario().Seed, "-", i))
		}
		return step(func(*event) {})
	}})
	for seed := range uint64(4) {
		c, err := backend.Open(t.Context(), cluster.Setup{Scenario: &scenario.Scenario{Seed: seed, Settings: scenario.DefaultSettings()}})
		require.NoError(t, err)
		require.NoError(t, c.Close())
	}
}
