package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

// asker has server 1 send server 2 a 0, which is no request, and the request 1.
// Each broken connection makes it ask with the next number. Server 2 answers n with -n.
type asker struct {
	asked, late, answers []int
	told                 [4]int
	trace                []string
}

func (a *asker) server(e *env) step {
	attempt := 1
	if e.ID() == 1 && e.Now() == 0 {
		e.SetTimer(0, time.Second)
	}
	return func(ev *event) {
		switch {
		case ev.Kind == sim.Fired:
			e.Send(2, 0)
			e.Send(2, attempt)
		case ev.Kind == sim.Disconnected:
			a.told[e.ID()]++
			if e.ID() == 1 && attempt < 3 {
				attempt++
				e.Send(2, attempt)
			}
		case ev.Message < 0:
			a.answers = append(a.answers, ev.Message)
		case ev.Message == 0:
			a.asked = append(a.asked, 0)
		default:
			a.asked = append(a.asked, ev.Message)
			e.Send(1, -ev.Message)
			if e.Stranded() {
				a.late = append(a.late, ev.Message)
				e.Disconnect(sim.Data, 1)
			}
		}
	}
}

func isRequest(m *int) bool { return *m > 0 }

func openAsker(t *testing.T, seed uint64) (*asker, *rig) {
	a := &asker{}
	setup := cluster.Setup{Trace: func(_ time.Duration, line string) { a.trace = append(a.trace, line) }}
	return a, openSystem(t, seed, sim.System[int]{IsRequest: isRequest}, setup, a.server)
}

// outward aims a network fault at what server 1 sends to server 2.
func outward(id int, do scenario.Action) cluster.Action {
	return cluster.Action{ID: id, Do: do, Target: scenario.Brokers(1), Peer: scenario.Brokers(2), Direction: scenario.Outbound}
}

func (r *rig) apply(a cluster.Action, d time.Duration) {
	r.t.Helper()
	require.NoError(r.t, r.Apply(a))
	r.run(d)
}

func (r *rig) cure(a cluster.Action, d time.Duration) {
	r.t.Helper()
	require.NoError(r.t, r.Cure(a))
	r.run(d)
}

func TestAStrandedRequestArrivesAfterItsRetry(t *testing.T) {
	for seed := range uint64(20) {
		a, r := openAsker(t, seed)
		r.apply(outward(1, scenario.Strand), 10*time.Second)
		assert.Equal(t, []int{0, 2}, a.asked)
		r.cure(outward(1, scenario.Strand), 10*time.Second)
		assert.Equal(t, []int{0, 2, 1}, a.asked)
		assert.Equal(t, []int{1}, a.late)
		assert.Equal(t, []int{-2}, a.answers)
		assert.Equal(t, [4]int{1: 1, 2: 1}, a.told)
		assert.Subset(t, a.trace, []string{
			"broker 1 > broker 2: 1 (stranded)",
			"broker 1 > broker 2: 1 (late, on a closed connection)",
			"broker 2 > broker 1: -1 (dropped)",
		})
	}
}

func TestEachStrandCatchesOneRequest(t *testing.T) {
	a, r := openAsker(t, 1)
	r.apply(outward(1, scenario.Strand), 0)
	r.apply(outward(2, scenario.Strand), 0)
	r.apply(outward(3, scenario.Strand), 0)
	r.cure(outward(3, scenario.Strand), 10*time.Second)
	r.cure(outward(2, scenario.Strand), time.Second)
	r.cure(outward(1, scenario.Strand), time.Second)
	assert.Equal(t, []int{0, 3, 2, 1}, a.asked)
}

func TestAStrandedRequestOutlivesItsSenderOnly(t *testing.T) {
	for victim, want := range map[scenario.Nodes][]int{scenario.Brokers(1): {1}, scenario.Brokers(2): nil} {
		a, r := openAsker(t, 1)
		r.apply(outward(1, scenario.Strand), 10*time.Second)
		r.suffer(cluster.Action{ID: 2, Do: scenario.PowerLoss, Target: victim}, time.Second)
		r.cure(outward(1, scenario.Strand), 10*time.Second)
		assert.Equal(t, want, a.late)
		assert.NotContains(t, a.answers, -1)
	}
}

func TestAStrandWithAnotherFault(t *testing.T) {
	strand := outward(1, scenario.Strand)
	t.Run("a stall holds both requests", func(t *testing.T) {
		a, r := openAsker(t, 1)
		r.apply(strand, time.Second-r.Now())
		for len(a.asked) == 0 {
			r.run(time.Microsecond)
		}
		r.apply(outward(2, scenario.Stall), 10*time.Second)
		assert.Equal(t, 1, a.told[1])
		r.cure(strand, 10*time.Second)
		assert.Equal(t, []int{0}, a.asked)
		r.cure(outward(2, scenario.Stall), 10*time.Second)
		assert.Equal(t, []int{0, 2, 1}, a.asked)
	})
	t.Run("what a stall held first is not lost", func(t *testing.T) {
		a, r := openAsker(t, 1)
		r.apply(strand, 0)
		r.suffer(outward(2, scenario.Stall), 10*time.Second)
		r.cure(strand, time.Second)
		assert.Equal(t, []int{0, 2, 1}, a.asked)
	})
	t.Run("a cut drops it and breaks nothing", func(t *testing.T) {
		a, r := openAsker(t, 1)
		r.apply(strand, 10*time.Second)
		r.apply(outward(2, scenario.Cut), 0)
		r.cure(strand, time.Second)
		r.cure(outward(2, scenario.Cut), 10*time.Second)
		assert.Equal(t, []int{0, 2}, a.asked)
		assert.Equal(t, 1, a.told[1])
	})
	t.Run("a slow link delays it", func(t *testing.T) {
		a, r := openAsker(t, 1)
		slow := outward(2, scenario.Slow)
		slow.Delay = time.Minute
		r.apply(strand, 10*time.Second)
		r.apply(slow, 0)
		r.cure(strand, 59*time.Second)
		assert.Empty(t, a.late)
		r.run(2 * time.Second)
		assert.Equal(t, []int{1}, a.late)
	})
}

func TestStrandIsOptIn(t *testing.T) {
	without := sim.New(sim.System[int]{}).Traits()
	with := sim.New(sim.System[int]{IsRequest: isRequest}).Traits()
	assert.False(t, without.Supports(scenario.Strand))
	assert.True(t, with.Supports(scenario.Strand))
	assert.True(t, with.Supports(scenario.SlowDisk))
	assert.False(t, with.Supports(scenario.MoveLeader))

	var a asker
	assert.ErrorIs(t, open(t, 1, a.server).Apply(outward(1, scenario.Strand)), cluster.ErrUnsupported)
}
