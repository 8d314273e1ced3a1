package play

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// stage is a cluster that does only what a test tells it to.
type stage struct {
	cluster.Cluster
	t      *testing.T
	now    time.Duration
	state  cluster.PartitionState
	heard  cluster.View
	player player
	// log has a line for each move: its time, and what it does.
	log []string
}

func (s *stage) Now() time.Duration                                  { return s.now }
func (s *stage) Partition(history.Partition) *cluster.PartitionState { return &s.state }
func (s *stage) Ready(b history.BrokerID) bool                       { return b != 3 }

func (s *stage) View(history.BrokerID, history.Partition) (cluster.View, bool) { return s.heard, true }

func newStage(t *testing.T, text string) *stage {
	t.Helper()
	parsed, err := scenario.Parse("case", []byte("version: 1\n"+text))
	require.NoError(t, err)
	s := &stage{t: t, state: cluster.PartitionState{Replicas: []history.BrokerID{1, 2, 3}, Leader: 1, ISR: scenario.FirstBrokers(3)}}
	s.player.reset(parsed, s, cluster.Traits{Controller: true})
	s.player.proceed()
	return s
}

// playUntil makes the moves that fall due, until that time or the schedule's end.
func (s *stage) playUntil(end time.Duration) {
	for !s.player.done() && s.player.due <= end {
		s.now = max(s.now, s.player.due)
		for _, m := range s.player.dueMoves() {
			text := Describe(&m.Action)
			switch {
			case m.Skipped:
				text = "skip"
			case m.Cure:
				text = DescribeCure(&m.Action)
			}
			s.log = append(s.log, fmt.Sprint(s.now, " ", strings.TrimSpace(text)))
		}
		if s.player.held {
			s.player.proceed()
		}
	}
	if !s.player.done() {
		s.now = end
	}
}

func (s *stage) change(at time.Duration, leader history.BrokerID, isr ...history.BrokerID) {
	s.playUntil(at)
	s.state.Leader, s.state.ISR = leader, scenario.Brokers(isr...)
	s.player.observe(&cluster.Event{Kind: cluster.PartitionChanged})
}

func (s *stage) expect(log ...string) {
	s.t.Helper()
	s.playUntil(time.Hour)
	assert.Equal(s.t, log, s.log)
	assert.True(s.t, s.player.done())
}

func TestAStepWaitsForItsConditionAndThenItsDelay(t *testing.T) {
	s := newStage(t, "steps: [{kill: leader, when: new-leader, after: 2s}]")
	s.change(5*time.Second, 1, 1, 2)
	s.change(10*time.Second, 2, 2)
	s.expect("12s kill broker 2")
}

func TestAStepWhoseConditionNeverComesIsSkipped(t *testing.T) {
	newStage(t, "steps: [{kill: 1, when: offline, within: 3s}, {kill: 2}]").expect("3s skip", "3s kill broker 2")
}

func TestTheLastFaultLastsAsLongAsItSays(t *testing.T) {
	newStage(t, "steps: [{pause: 1, for: 60s}]").expect("0s pause broker 1", "1m0s resume broker 1")

	s := newStage(t, "steps: [{pause: 1, until: new-leader, for: 1s}]")
	s.change(9*time.Second, 2, 2, 3)
	s.expect("0s pause broker 1", "10s resume broker 1")
}

func TestACureThatNeverComesIsGivenUpWithAWarning(t *testing.T) {
	s := newStage(t, "steps: [{pause: 1, until: new-leader}]")
	s.expect("0s pause broker 1")
	assert.Equal(t, []string{"case:2: its cure waited in vain for new-leader, so the fault lasted until healing"}, s.player.warnings)
}

func TestAKillTakesThePlaceOfAPause(t *testing.T) {
	newStage(t, "steps: [{pause: 1, for: 9s}, {kill: 1, after: 1s, for: 1s}]").expect("0s pause broker 1", "1s kill broker 1", "2s start broker 1")
}

func TestACureEndsTheOldestFaultOrThoseOfItsTarget(t *testing.T) {
	newStage(t, "steps: [{pause: 2}, {pause: 1}, {pause: 3}, {cure: 3}, {cure: oldest}]").expect(
		"0s pause broker 2", "0s pause broker 1", "0s pause broker 3", "0s resume broker 3", "0s cure", "0s resume broker 2", "0s cure")
}

func TestAMarkIsCountedAndNamesItsSubject(t *testing.T) {
	s := newStage(t, "steps: [{kill: subject, when: {mark: m, skip: 1}}]")
	for b := range history.BrokerID(3) {
		s.playUntil(time.Duration(b) * time.Second)
		s.player.observe(&cluster.Event{Kind: cluster.Marked, Mark: "m", Broker: 3 - b})
	}
	s.expect("1s kill broker 2")
}

func TestLeaderKnowsWaitsForTheLeadersOwnView(t *testing.T) {
	s := newStage(t, "steps: [{kill: 2, when: leader-knows}]")
	s.playUntil(time.Second)
	s.heard = cluster.View{Leader: 1, ISR: scenario.FirstBrokers(3)}
	s.expect("1.1s kill broker 2")
}

func TestAConditionThatHoldsOnlyBecauseAFaultHasNotShownIsWarnedOf(t *testing.T) {
	stale := newStage(t, "steps: [{stop: 1}, {stop: 2, when: isr-full}]")
	stale.playUntil(time.Hour)
	require.Len(t, stale.player.warnings, 1)
	assert.Contains(t, stale.player.warnings[0], "isr-full held at once, because the fault on broker 1 had not yet shown")

	careful := newStage(t, "steps: [{stop: 1, for: 1s}, {wait: isr-shrunk}, {stop: 2, when: isr-full}]")
	careful.change(time.Second, 2, 2, 3)
	careful.change(5*time.Second, 2, 1, 2, 3)
	careful.playUntil(time.Hour)
	assert.Empty(t, careful.player.warnings)
}

func TestRolesAreAimedByTheControllersView(t *testing.T) {
	for step, want := range map[string]string{
		"kill: leader":               "kill broker 2",
		"kill: last-leader":          "kill broker 1",
		"kill: follower":             "kill broker 3",
		"kill: out-of-sync":          "kill broker 1",
		"kill: replica, pick: 4":     "kill broker 2",
		"kill: eligible":             "skip",
		"cut: isr, from: brokers":    "cut brokers 2,3 off from broker 1",
		"isolate: leader":            "cut broker 2 off from brokers 1,3 and the controller",
		"cut: leader, from: leader":  "skip",
		"cut: 3, from: everyone":     "cut broker 3 off from brokers 1,2 and the controller and the clients",
		"move-leader: follower":      "move the leader to broker 3",
		"pause: followers, for: 1ms": "pause broker 3",
	} {
		s := newStage(t, "steps: [{"+step+", when: new-leader, optional: true}]")
		s.change(time.Second, 2, 2, 3)
		s.playUntil(time.Hour)
		assert.Equal(t, "1s "+want, s.log[0], step)
	}
}

func TestAFaultPassesOverABrokerThatItCannotHit(t *testing.T) {
	newStage(t, "steps: [{kill: follower}, {kill: follower}, {pause: follower, optional: true}]").expect("0s kill broker 2", "0s kill broker 3", "0s skip")
	// Broker 3 has no epoch yet, so a stop would be an unclean one that the class does not hold.
	newStage(t, "faults: power\nsteps: [{stop: 3, optional: true}, {stop: 2}]").expect("0s skip", "0s stop broker 2 cleanly")
}
