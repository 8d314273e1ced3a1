package sim_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

var everyHazard = sim.System[int]{Hazards: cluster.Hazards{
	TornWrites: true, FlippedBits: true, FailingIO: true, FullDisk: true, Drift: scenario.MaxDrift, Jump: time.Hour, Datagrams: true, Actions: []string{"do"},
}}

// filer is a rig whose first server does whatever it is told to one file.
type filer struct {
	*rig
	file sim.File
	job  func()
}

func openFiler(t *testing.T, seed uint64) *filer {
	f := &filer{}
	f.rig = openSystem(t, seed, everyHazard, cluster.Setup{}, func(e *env) step {
		if e.ID() == 1 {
			f.file = sim.OpenFile(e.Disk(), "file")
		}
		return func(*event) { f.job() }
	})
	return f
}

func (f *filer) do(job func()) {
	f.job = job
	require.NoError(f.t, f.Apply(cluster.Action{Do: scenario.Act, Name: "do", Target: scenario.Brokers(1)}))
	f.run(time.Second)
}

func (f *filer) write(text string, offset int64) error {
	_, err := f.file.WriteAt([]byte(text), offset)
	return err
}

func (f *filer) store(text string) {
	f.do(func() { require.NoError(f.t, errors.Join(f.write(text, f.file.Size()), f.file.Sync())) })
}

func (f *filer) text() string { return string(f.file.Bytes()) }

func TestFileKeepsWhatWasSynced(t *testing.T) {
	for fault, want := range map[scenario.Action]string{scenario.Kill: "sX\x00z", scenario.PowerLoss: "safe", scenario.Wipe: ""} {
		f := openFiler(t, 1)
		f.store("safe")
		f.do(func() { require.NoError(t, errors.Join(f.write("X", 1), f.file.Truncate(2), f.write("z", 3))) })
		f.suffer(onFirst(fault), time.Second)
		assert.Equal(t, want, f.text(), fault)
	}
}

func TestTornWritesComeInAnyOrderAndInPart(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(300) {
		f := openFiler(t, seed)
		f.store("----")
		f.do(func() { require.NoError(t, errors.Join(f.write("aa", 0), f.write("b", 2))) })
		f.suffer(cluster.Action{Do: scenario.PowerLoss, Target: scenario.Brokers(1), Torn: true}, time.Second)
		seen[f.text()] = true
	}
	assert.Equal(t, map[string]bool{"----": true, "aa--": true, "aab-": true, "--b-": true, "a---": true, "a-b-": true, "-a--": true, "-ab-": true}, seen)
}

func TestFailedSyncIsNotMadeGoodByTheNext(t *testing.T) {
	afterKill := map[string]bool{}
	for seed := range uint64(20) {
		f := openFiler(t, seed)
		f.store("a")
		require.NoError(t, f.Apply(onFirst(scenario.FailSyncs)))
		f.do(func() { require.ErrorIs(t, errors.Join(f.write("b", 1), f.file.Sync()), sim.ErrIO) })
		require.NoError(t, f.Cure(onFirst(scenario.FailSyncs)))
		f.store("c")
		assert.Equal(t, "abc", f.text())
		switch seed {
		case 0:
			f.suffer(onFirst(scenario.PowerLoss), time.Second)
			assert.Equal(t, "a\x00c", f.text())
		case 1:
			f.do(f.file.Evict)
			assert.Equal(t, "a\x00c", f.text())
		case 2: // Writing it again is a cure.
			f.do(func() { require.NoError(t, errors.Join(f.write("b", 1), f.file.Sync())) })
			f.suffer(onFirst(scenario.PowerLoss), time.Second)
			assert.Equal(t, "abc", f.text())
		default:
			f.suffer(onFirst(scenario.Kill), time.Second)
			afterKill[f.text()] = true
		}
	}
	assert.Equal(t, map[string]bool{"abc": true, "a\x00c": true}, afterKill)
}

func TestFullDiskTakesOnlyOverwrites(t *testing.T) {
	f := openFiler(t, 1)
	f.store("abc")
	require.NoError(t, f.Apply(onFirst(scenario.NoSpace)))
	f.do(func() {
		require.NoError(t, f.write("X", 0))
		require.ErrorIs(t, f.write("YZ", 2), sim.ErrNoSpace)
		require.ErrorIs(t, f.file.Truncate(9), sim.ErrNoSpace)
	})
	tail := make([]byte, 3)
	n, err := f.file.ReadAt(tail, 1)
	assert.Equal(t, io.EOF, err)
	assert.Equal(t, "bY", string(tail[:n]))
	require.NoError(t, f.Apply(onFirst(scenario.FailWrites)))
	f.do(func() { require.ErrorIs(t, f.write("123", 0), sim.ErrIO) })
	assert.NotEqual(t, "123", f.text())
}

func TestFlippedBitOutlastsAPowerLossButNotARewrite(t *testing.T) {
	f := openFiler(t, 1)
	f.store("\x00\x00\x00")
	f.suffer(onFirst(scenario.FlipBit), time.Second)
	flipped := f.text()
	require.Len(t, bytes.ReplaceAll([]byte(flipped), []byte{0}, nil), 1)
	f.suffer(onFirst(scenario.PowerLoss), time.Second)
	assert.Equal(t, flipped, f.text())
	f.do(func() { require.NoError(t, f.write("new", 0)) })
	assert.Equal(t, "new", f.text())
}

func runScript(t *testing.T, system sim.System[int], steps string) (crash string, err error) {
	s, err := scenario.Parse("script.yaml", []byte("version: 1\nsteps: ["+steps+"]"))
	require.NoError(t, err)
	run, err := ackcheck.Run(t.Context(), sim.New(system), s, ackcheck.Options{})
	if err != nil {
		return "", err
	}
	return run.Crash, nil
}

func TestEveryWriteIsACrashPoint(t *testing.T) {
	for skip, want := range map[string]string{"0": "a", "1": "ab", "2": "abc"} {
		var found string
		system := everyHazard
		system.Server = func(e *env) sim.Node[int] {
			file := sim.OpenFile(e.Disk(), "file")
			if e.ID() == 2 {
				found = string(file.Bytes())
			}
			return step(func(ev *event) {
				for i := 0; ev.Kind == sim.Command && i < 4; i++ {
					_, _ = file.WriteAt([]byte{'a' + byte(i)}, int64(i))
				}
			})
		}
		_, err := runScript(t, system, "{act: do, on: 2}, {kill: subject, when: {mark: file-write, skip: "+skip+"}}")
		require.NoError(t, err)
		assert.Equal(t, want, found)
	}
}

func TestClocks(t *testing.T) {
	var first *env
	var readAt time.Duration
	r := openSystem(t, 1, everyHazard, cluster.Setup{}, func(e *env) step {
		if e.ID() == 1 {
			first = e
			e.SetTimer(0, 30*time.Second)
		}
		return func(*event) { readAt = e.Now() }
	})
	r.run(10*time.Second - r.Now())
	require.NoError(t, r.Apply(cluster.Action{Do: scenario.Drift, Target: scenario.Brokers(1), Rate: 25 * scenario.Percent}))
	require.NoError(t, r.Apply(cluster.Action{Do: scenario.Jump, Target: scenario.Brokers(1), Jump: -time.Second}))
	r.run(15900 * time.Millisecond)
	assert.Zero(t, readAt)
	r.run(200 * time.Millisecond)
	assert.Equal(t, 29*time.Second, readAt, "the timer keeps to the drift, and does not notice the jump")

	require.NoError(t, r.Cure(cluster.Action{Do: scenario.Drift, Target: scenario.Brokers(1), Rate: 25 * scenario.Percent}))
	first.SetTimer(0, time.Minute)
	r.run(time.Hour)
	assert.InDelta(t, 89*time.Second, readAt, float64(100*time.Millisecond), "what it has gained stays")
}

func TestDatagrams(t *testing.T) {
	sent := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	hear := func(do scenario.Action, rate scenario.Rate) (heard []int) {
		r := openSystem(t, 1, everyHazard, cluster.Setup{}, func(e *env) step {
			return func(ev *event) {
				assert.NotEqual(t, sim.Disconnected, ev.Kind)
				if ev.Kind == sim.Received {
					heard = append(heard, ev.Message)
				}
				for i := 0; ev.Kind == sim.Command && i < len(sent); i++ {
					e.Send(2, sent[i])
				}
			}
		})
		fault := cluster.Action{ID: 1, Do: do, Target: scenario.Brokers(1), Peer: scenario.Brokers(2), Rate: rate, Delay: time.Second}
		require.NoError(t, r.Apply(fault))
		require.NoError(t, r.Apply(cluster.Action{Do: scenario.Act, Name: "do", Target: scenario.Brokers(1)}))
		r.run(5 * time.Second)
		require.NoError(t, r.Cure(fault))
		r.suffer(onFirst(scenario.Kill), time.Second)
		return heard
	}
	assert.Equal(t, sent, hear(scenario.Slow, 0))
	assert.Empty(t, hear(scenario.Cut, 0))

	dropped := hear(scenario.Drop, 50*scenario.Percent)
	assert.IsIncreasing(t, dropped)
	assert.Less(t, len(dropped), len(sent))
	assert.NotEmpty(t, dropped)

	assert.ElementsMatch(t, slices.Concat(sent, sent), hear(scenario.Duplicate, 100*scenario.Percent))

	reordered := hear(scenario.Reorder, 50*scenario.Percent)
	assert.ElementsMatch(t, sent, reordered)
	assert.NotEqual(t, sent, reordered)
}

func TestHazardsAreOnlyForThoseWhoAsk(t *testing.T) {
	system := sim.System[int]{Server: func(*env) sim.Node[int] { return step(func(*event) {}) }}
	system.Hazards = cluster.Hazards{Drift: scenario.Percent, Jump: time.Second, Actions: []string{"snapshot"}}
	for steps, cause := range map[string]string{
		"flip-bit: 1":                 "script.yaml:2: flip-bit is only for a system that asks for it",
		"{power-loss: 1, torn: true}": "torn is only for a system that asks",
		"{drift: 1, rate: -2%}":       "a drift of -2% is past the system's bound of 1%",
		"{jump: 1, by: -1.5s}":        "a jump of -1.5s is past the system's bound of 1s",
		"{act: compact, on: 1}":       `the system has no action "compact"; it has snapshot`,
	} {
		_, err := runScript(t, system, steps)
		assert.ErrorContains(t, err, cause)
	}
	_, err := runScript(t, system, "{drift: 1, rate: -1%}, {jump: 1, by: -1s}, {act: snapshot, on: 1}")
	assert.NoError(t, err)
}

func TestInvariantSeesEveryStepAndEveryFault(t *testing.T) {
	type counter struct {
		step
		acts *int
	}
	system := everyHazard
	system.Server = func(*env) sim.Node[int] {
		acts := new(int)
		return counter{func(ev *event) { *acts += map[sim.EventKind]int{sim.Command: 1}[ev.Kind] }, acts}
	}
	system.Invariant = func(servers []sim.Server[int]) error {
		if servers[2].Node == nil {
			return errors.New("the third is down")
		}
		if c, ok := servers[0].Node.(counter); ok && *c.acts > 1 {
			return errors.New("the first acted twice")
		}
		return nil
	}
	for steps, want := range map[string]string{
		"{act: do, on: 1}, {act: do, on: 2}, {kill: 2, after: 1s}": "",
		"{act: do, on: 1}, {act: do, on: 1}":                       "INVARIANT: the first acted twice",
		"kill: 3":                                                  "INVARIANT: the third is down",
	} {
		crash, err := runScript(t, system, steps)
		require.NoError(t, err)
		assert.Equal(t, want, crash)
	}
}
