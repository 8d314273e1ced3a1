package acktest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/acktest"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

func keep(t *testing.T, text string) string {
	path := filepath.Join("testdata", "ackcheck", t.Name(), "mine.yaml")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// chatty logs how much it finds when it starts, and then forgets its last record if told to.
func chatty(forgets bool) sim.System[string] {
	return sim.System[string]{Server: func(env *sim.Env[string]) sim.Node[string] {
		node := newSolo(env).(*solo)
		env.Logf("found %d records\x1b[2J", node.log.Len())
		if forgets {
			node.log.Truncate(max(node.log.Len()-1, 0))
		}
		return node
	}}
}

const threeSends = "version: 1\nsteps: [{send: a}, {send: b, after: 1s}, {kill: 1, for: 1s}, {send: c, after: 20s}]"

func TestTraceIsNarrowedToTheRecord(t *testing.T) {
	traced := func(value string, system sim.System[string]) *recorder {
		r := record(t)
		keep(t, threeSends)
		t.Setenv("ACKCHECK_TRACE", value)
		acktest.Check(r, system, few)
		return r
	}
	assert.NotContains(t, traced("", chatty(true)).failure, "logs:")

	narrow := traced("1", chatty(true)).failure
	assert.Regexp(t, `(?s)LOST: b .*the record b, whose value is 2.*append 2 .*== kill.*server 1 logs: found 2 records.*read partition 0`, narrow)
	assert.NotRegexp(t, "append [13] |\x1b", narrow)

	assert.Regexp(t, `(?s)append 1 .*append 2 .*append 3 `, traced("all", chatty(true)).failure)

	span := traced("10s-1m", chatty(true)).failure
	assert.Contains(t, span, "append 3 ")
	assert.NotContains(t, span, "append 2 ")

	passing := traced("1", chatty(false))
	assert.Empty(t, passing.failure)
	assert.Regexp(t, `(?s)mine.yaml does not fail.*append 2 .*server 1 logs: found 2 records`, passing.log)

	assert.Contains(t, traced("yes", chatty(false)).failure, "ACKCHECK_TRACE must be")
}

func TestTraceOfACrashOrAHangIsItsEnd(t *testing.T) {
	beImpatient(t)
	for _, end := range []func(){func() { panic("oops") }, func() { select {} }} {
		r := record(t)
		keep(t, threeSends)
		t.Setenv("ACKCHECK_TRACE", "1")
		acktest.Check(r, soloWith(func(env *sim.Env[string], ev *sim.Event[string]) {
			if ev.Kind == sim.Append && ev.Call.Value == 2 {
				env.Logf("last words")
				end()
			}
		}), few)
		assert.Regexp(t, `(?s)(CRASH|HUNG): .*server 1 logs: last words`, r.failure)
	}
}

func TestAScenarioOfAnotherSystemIsRefused(t *testing.T) {
	named := func(system sim.System[string], name string) sim.System[string] {
		system.Name = name
		return system
	}
	for _, name := range []string{"", "my log", "null", "a: b\n# " + strings.Repeat("é", 300)} {
		acktest.Check(record(t), named(forgetful, name), few)
		file := saved(t)[0]

		same := &recorder{TB: t}
		acktest.Check(same, named(forgetful, name), few)
		assert.Contains(t, same.failure, file+" fails")

		other := &recorder{TB: t}
		acktest.Check(other, named(durable, "another"), few)
		assert.Contains(t, other.failure, file+":2: this scenario was saved for the system")

		kafka := &recorder{TB: t}
		acktest.Kafka(kafka, few, "min.insync.replicas=2")
		assert.Contains(t, kafka.failure, `the test is of "Kafka"`)
	}

	r := record(t)
	unsigned := keep(t, threeSends)
	acktest.Check(r, named(forgetful, "my log"), few)
	assert.Contains(t, r.failure, unsigned+" fails")

	acktest.Kafka(record(t), acktest.Options{Faults: scenario.Disk, Runs: 60}, "acks=1")
	text, err := os.ReadFile(saved(t)[0])
	require.NoError(t, err)
	assert.NotContains(t, string(text), "system:")
}

func TestEveryServerIsAReplicaUnlessTheTestSaysOtherwise(t *testing.T) {
	five := func(change func(*scenario.Topic)) *scenario.Settings {
		s := scenario.DefaultSettings()
		s.Brokers = 5
		change(&s.Topics[0])
		return &s
	}
	plain := five(func(*scenario.Topic) {})
	for name, test := range map[string]struct {
		acktest.Options
		replicas int
	}{
		"servers":  {acktest.Options{Servers: 5}, 5},
		"brokers":  {acktest.Options{Settings: plain}, 5},
		"one":      {acktest.Options{Servers: 1}, 1},
		"nine":     {acktest.Options{Servers: 9}, scenario.MaxRF},
		"replicas": {acktest.Options{Servers: 5, Replicas: 3}, 3},
		"factor":   {acktest.Options{Settings: five(func(t *scenario.Topic) { t.RF = 4 })}, 4},
		"named":    {acktest.Options{Settings: five(func(t *scenario.Topic) { t.Name = "log" })}, 3},
		"assigned": {acktest.Options{Settings: five(func(t *scenario.Topic) { t.Assignment = [][]history.BrokerID{{1, 2, 3}} })}, 3},
	} {
		r, servers, restarted := record(t), 0, map[sim.NodeID]bool{}
		test.Runs = 100
		cell := acktest.Check(r, sim.System[string]{Server: func(env *sim.Env[string]) sim.Node[string] {
			servers = env.Servers()
			if env.Now() > 0 && len(env.Scenario().Steps) > 0 {
				restarted[env.ID()] = true
			}
			return mirrored(env)
		}}, test.Options)
		assert.Empty(t, r.failure, name)
		assert.Equal(t, test.replicas, cell.RF, name)
		assert.Len(t, restarted, test.replicas, name)
		assert.Equal(t, servers > test.replicas, strings.Contains(r.log, "mostly spared"), name)
	}
	assert.Equal(t, 3, plain.Topics[0].RF, "the test's own settings are left alone")

	r := record(t)
	acktest.Check(r, durable, acktest.Options{Servers: 4, Settings: plain})
	assert.Contains(t, r.failure, "Options.Servers is 4, but Settings.Brokers is 5")
}
