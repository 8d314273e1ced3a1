package story_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/story"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// solo is a log whose servers never talk to each other. Its fields are its habits.
type solo struct {
	noun string
	// syncs flushes each record, twice stores each a second time, and forgets serves no record.
	syncs, twice, forgets bool
	// silent reports no leader, and opaque shows no disks.
	silent, opaque bool
}

type soloServer struct {
	solo
	env   *sim.Env[int]
	log   *sim.Log[history.Record]
	leads bool
}

func (s solo) backend() cluster.Backend {
	system := sim.System[int]{Noun: s.noun, Server: func(env *sim.Env[int]) sim.Node[int] {
		return &soloServer{solo: s, env: env, log: sim.OpenLog[history.Record](env.Disk(), "log")}
	}}
	if !s.opaque {
		system.Records = func(buf []history.Record, disk *sim.Disk, _ history.Partition, from history.Offset) []history.Record {
			records := sim.OpenLog[history.Record](disk, "log").Entries()
			return append(buf, records[min(int(from), len(records)):]...)
		}
	}
	return sim.New(system)
}

func (s *soloServer) Step(ev *sim.Event[int]) {
	if ev.Kind == sim.Append && !s.leads && !s.silent {
		s.leads = true
		s.env.ReportLeader(0, 10*history.LeaderEpoch(s.env.ID()))
	}
	switch {
	case ev.Kind == sim.Append:
		offset := history.Offset(s.log.Len())
		s.log.Append(history.Record{Offset: offset, Value: ev.Call.Value})
		if s.twice && offset == 0 {
			s.log.Append(history.Record{Offset: offset + 1, Value: ev.Call.Value})
		}
		if s.syncs {
			s.log.Sync()
		}
		ev.Call.Acknowledge(offset)
	case ev.Kind == sim.Read && s.forgets:
		ev.Call.Return(nil)
	case ev.Kind == sim.Read:
		ev.Call.Return(s.log.Entries()[min(int(ev.Call.From), s.log.Len()):])
	}
}

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("version: 1\n"+text))
	require.NoError(t, err)
	return s
}

func tell(t *testing.T, backend cluster.Backend, text string) *results.Story {
	t.Helper()
	o := ackcheck.Options{Story: true}
	if backend.Traits().Noun != "" {
		o.Promise = &scenario.Promise{Committed: true, Acknowledged: true, Idempotent: true}
	}
	run, err := ackcheck.Run(t.Context(), backend, parse(t, text), o)
	require.NoError(t, err)
	return run.Story
}

func text(s *results.Story) string { return strings.Join(s.Lines, "\n") }

// why returns the step that is marked, and the reason.
func why(t *testing.T, s *results.Story) (step, reason string) {
	t.Helper()
	for _, m := range s.Moments {
		if m.Why != nil {
			require.Empty(t, step, "only one step is marked")
			step, reason = m.Text, strings.Join(m.Why, " ")
			assert.Contains(t, text(s), "^ WHY: "+m.Why[0])
		}
	}
	return step, reason
}

const failover = "steps: [{send: x}, {kill: 1}, {send: y}, {send: z}]"

func TestAnotherSystemIsToldInItsOwnWords(t *testing.T) {
	s := tell(t, solo{noun: "replica", syncs: true}.backend(), failover)
	for _, want := range []string{
		"Leader: 1  Epoch: 10", "send x: acknowledged by replica 1 at offset 0", "kill replica 1", "send y: outcome unknown; the connection broke",
		"Leader: 2  Epoch: 20", "LOST: x was acknowledged by replica 1, and the final read from replica 2 lacks it",
	} {
		assert.Contains(t, text(s), want)
	}
	assert.NotRegexp(t, `(?i)broker|acks=|\bisr\b|\belr\b|\bhw\b|watermark|kafka|controller|[a-z]_[a-z]`, text(s))
	step, reason := why(t, s)
	assert.Equal(t, "Leader: 2  Epoch: 20", step)
	assert.Equal(t, "Replica 2 leads without x: it never stored it. When x was acknowledged, only replica 1 had it.", reason)
}

func TestNounsHavePluralsAndRecordsKeepTheirNames(t *testing.T) {
	for noun, want := range map[string]string{"server": "servers 2,3", "process": "processes 2,3", "proxy": "proxies 2,3", "relay": "relays 2,3"} {
		s := tell(t, solo{noun: noun}.backend(), "steps: [{send: broker 1}, {isolate: 1}, {power-loss: 1}]")
		assert.Contains(t, text(s), "cut "+noun+" 1 off from "+want)
		assert.Contains(t, text(s), noun+" 1 loses broker 1, the last copy")
	}
}

func TestAnEpochThatNobodyReportedIsNotTold(t *testing.T) {
	s := tell(t, solo{noun: "server", silent: true}.backend(), failover)
	assert.Contains(t, text(s), "Leader: 2  (it acknowledges a write)")
	assert.NotContains(t, text(s), "Epoch")
}

func TestADuplicateShowsItsSecondCopyAndTheRead(t *testing.T) {
	s := tell(t, solo{noun: "server", syncs: true, twice: true}.backend(), "steps: [{send: x}, {pause: 3}]")
	step, _ := why(t, s)
	assert.Equal(t, "server 1 stores x again, at offset 1; it was first stored at offset 0", step)
	assert.Contains(t, text(s), "final read from server 1: x at 0, x at 1 and #2 at 2")
}

func TestTheReasonComesFromTheRun(t *testing.T) {
	const powerLoss = "steps: [{send: x}, {power-loss: 1}]"
	for name, c := range map[string]struct {
		backend            cluster.Backend
		text, step, reason string
	}{
		"the last copy": {
			solo{noun: "server"}.backend(), powerLoss,
			"server 1 loses x, the last copy", "No copy of x is left: server 1 lost it in a power loss. When x was acknowledged, only server 1 had it.",
		},
		"a read that hides what is stored": {
			solo{noun: "server", syncs: true, forgets: true}.backend(), "steps: [{send: x}, {pause: 3}]",
			"LOST: ", "The read leaves x out, though it is still stored on server 1.",
		},
		"no disks to see": {
			solo{noun: "server", opaque: true}.backend(), powerLoss,
			"LOST: ", "The disks were not seen, so the step that lost x is not known.",
		},
		"a record that never arrived": {
			model.Kafka(), "settings: {acks: 0}\nsteps: [{send: a}, {pause: 1, after: 1s}, {send: x}, {kill: 1, after: 1s}]",
			"send x (acks=0)", "With acks=0 the producer waits for no answer, and no broker ever stores x.",
		},
		"a deposed leader": {
			model.Kafka(), "settings: {acks: 1}\nsteps: [{send: a}, {isolate: 1, after: 1s}, {wait: new-leader}, {send: x}]",
			"send x (acks=1)", "before x was first stored, and never stores it while it leads. When x was acknowledged, only broker 1 had it",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := tell(t, c.backend, c.text)
			step, reason := why(t, s)
			assert.Contains(t, step, c.step, text(s))
			assert.Contains(t, reason, c.reason, text(s))
		})
	}
}

func TestARunThatLosesNothingHasNoReason(t *testing.T) {
	step, _ := why(t, tell(t, solo{noun: "server", syncs: true}.backend(), "steps: [{send: x}, {power-loss: 2}]"))
	assert.Empty(t, step)
}

func TestAHarmlessPowerLossIsNotBlamedForALaterTruncation(t *testing.T) {
	s := tell(t, model.Kafka(), `
settings: {acks: 1, flush.messages: 1}
steps: [{isolate: 1}, {send: x}, {power-loss: 1, after: 1s, for: 1s}, {wait: new-leader}]`)
	assert.Contains(t, text(s), "broker 1 truncates x, the last copy")
}

// facts plays a scenario on the model, for a test to edit before they are told.
func facts(t *testing.T, text string) (*play.Facts, *checker.Anomaly) {
	t.Helper()
	s := parse(t, text)
	require.NoError(t, s.Validate())
	f, err := play.NewDriver(model.Kafka()).Play(t.Context(), s, play.Options{Diary: true})
	require.NoError(t, err)
	report := checker.Check(&f.History, checker.Options{})
	require.NotEmpty(t, report.Anomalies)
	return f, &report.Anomalies[0]
}

const uncleanElection = `
settings: {unclean.leader.election.enable: true}
steps: [{stop: 2}, {stop: 3}, {send: x, after: 5s}, {kill: 1}, {cure: 2}, {wait: new-leader}]`

func TestWhatWasNotSeenIsHedged(t *testing.T) {
	f, a := facts(t, uncleanElection)
	_, reason := why(t, story.Tell(f, a, ""))
	assert.NotRegexp(t, "sampled|Probably", reason)

	f.Traits.SamplesLogs = true
	_, reason = why(t, story.Tell(f, a, ""))
	assert.Contains(t, reason, "The disks were only sampled")

	for i := range f.Diary.Entries {
		if e := &f.Diary.Entries[i]; e.Kind == play.Stored {
			e.Kind, e.Index = play.Committed, -1
		}
	}
	step, reason := why(t, story.Tell(f, a, ""))
	assert.Contains(t, step, "(unclean election)")
	assert.Regexp(t, "^Probably here: broker 2 .* not certain.$", reason)
}

func TestASendIsToldOnceOnARealClock(t *testing.T) {
	f, a := facts(t, uncleanElection)
	f.History.Ops[a.Op].Return -= time.Microsecond
	assert.Equal(t, 1, strings.Count(text(story.Tell(f, a, "")), "send x"))
}

func TestADamagedRecordIsNotTakenForTheFinalWrite(t *testing.T) {
	system := sim.System[int]{Noun: "server", Server: func(env *sim.Env[int]) sim.Node[int] {
		return &soloServer{env: env, log: sim.OpenLog[history.Record](env.Disk(), "log")}
	}}
	system.Records = func(buf []history.Record, disk *sim.Disk, _ history.Partition, from history.Offset) []history.Record {
		for _, r := range sim.OpenLog[history.Record](disk, "log").Entries()[from:] {
			buf = append(buf, history.Record{Offset: r.Offset, Value: r.Value | 1<<40})
		}
		return buf
	}
	assert.NotContains(t, text(tell(t, sim.New(system), "steps: [send: a, kill: 2]")), "ackcheck sends #10995")
}

func TestABrokenInvariantIsNoCrash(t *testing.T) {
	f, _ := facts(t, uncleanElection)
	for crash, want := range map[string]string{"INVARIANT: two leaders\nmore": "INVARIANT: two leaders", "panic: oops\nstack": "CRASH: panic: oops"} {
		f.Crash = crash
		moments := story.Tell(f, nil, "").Moments
		assert.Equal(t, want, moments[len(moments)-1].Text)
	}
}

func TestTheManualShowsAStoryAsItIsTold(t *testing.T) {
	s, err := scenario.Load("../../scenarios/real/acks-1-isolated-leader.yaml")
	require.NoError(t, err)
	run, err := ackcheck.Run(t.Context(), model.Kafka(), s, ackcheck.Options{Story: true})
	require.NoError(t, err)
	manual, err := os.ReadFile("../../docs/reports.md")
	require.NoError(t, err)
	assert.Contains(t, strings.ReplaceAll(string(manual), "\r\n", "\n"), text(run.Story))
}
