package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// rewriter has server 1 hold a durable 1, 2, 3, and do its work after a second.
type rewriter struct {
	work func(e *env, log *sim.Log[int], cell sim.Cell[int])

	log  *sim.Log[int]
	cell sim.Cell[int]
	// got is what server 2 received, and fired counts server 1's timer 1.
	got   []int
	fired int
}

func (s *rewriter) server(e *env) step {
	if e.ID() == 1 {
		s.log = sim.OpenLog[int](e.Disk(), "log")
		s.cell = sim.OpenCell[int](e.Disk(), "cell")
	}
	switch {
	case e.ID() == 1 && e.Now() == 0:
		e.SetTimer(0, time.Second)
		s.log.Append(1, 2, 3)
		s.log.Sync()
	case e.ID() == 1:
		e.Send(2, 99)
	}
	return func(ev *event) {
		switch {
		case ev.Kind == sim.Fired && ev.Timer == 0:
			s.work(e, s.log, s.cell)
		case ev.Kind == sim.Fired:
			s.fired++
		case ev.Kind == sim.Received:
			s.got = append(s.got, ev.Message)
		}
	}
}

func logRecords(buf []history.Record, disk *sim.Disk, _ history.Partition, from history.Offset) []history.Record {
	for i, v := range sim.OpenLog[int](disk, "log").Entries() {
		if history.Offset(i) >= from {
			buf = append(buf, history.Record{Offset: history.Offset(i), Value: history.Value(v)})
		}
	}
	return buf
}

func openRewriter(t *testing.T, work func(*env, *sim.Log[int], sim.Cell[int])) (*rewriter, *rig) {
	s := &rewriter{work: work}
	return s, openSystem(t, 1, sim.System[int]{Records: logRecords}, cluster.Setup{WatchLogs: true}, s.server)
}

func slowDisk(id int, delay time.Duration) cluster.Action {
	return cluster.Action{ID: id, Do: scenario.SlowDisk, Target: scenario.Brokers(1), Delay: delay}
}

// news lists the marks, commits and logs that the driver was given.
func (r *rig) news() (lines []string) {
	for _, ev := range r.events {
		switch ev.Kind {
		case cluster.Marked:
			lines = append(lines, ev.Mark)
		case cluster.Committed:
			lines = append(lines, fmt.Sprint("commit ", ev.Record.Offset))
		case cluster.PartitionChanged:
			lines = append(lines, "partition")
		case cluster.RegisteredUnclean:
			lines = append(lines, "unclean")
		case cluster.LogChanged:
			var values []history.Value
			for _, record := range ev.Log {
				values = append(values, record.Value)
			}
			lines = append(lines, fmt.Sprint(values))
		}
	}
	return lines
}

func rewrite(e *env, log *sim.Log[int], cell sim.Cell[int]) {
	log.Truncate(1)
	e.Mark("truncated", 0, 1)
	log.Sync()
	log.Append(8, 9)
	cell.Set(7)
	e.Mark("rewritten", 0, 1)
	e.ReportCommit(0, history.Record{Offset: 1})
	e.ReportCommit(0, history.Record{Offset: 2})
	e.ReportLeader(0, 1)
	e.ReportPartition(0, cluster.PartitionState{Leader: 1})
	e.ReportUnclean(2)
	log.Sync()
	cell.Sync()
	e.Send(2, 5)
	e.SetTimer(1, 10*time.Second)
}

var rewritten = []string{"rewritten", "commit 1", "commit 2", "partition", "partition", "unclean"}

func TestAKillDuringASyncUndoesWhatFollowsIt(t *testing.T) {
	s, r := openRewriter(t, rewrite)
	r.run(time.Second - r.Now())
	r.suffer(onFirst(scenario.Kill), time.Second)
	assert.Equal(t, []int{1}, s.log.Entries())
	assert.Zero(t, s.cell.Get())
	assert.Equal(t, []string{"truncated", "[1]"}, r.news())
}

func TestWhatFollowsASyncShowsWhenItIsDone(t *testing.T) {
	s, r := openRewriter(t, rewrite)
	r.run(2 * time.Second)
	assert.Equal(t, slices.Concat([]string{"truncated", "[1]"}, rewritten, []string{"[1 8 9]"}), r.news())
	r.suffer(onFirst(scenario.PowerLoss), time.Second)
	assert.Equal(t, []int{1, 8, 9}, s.log.Entries())
	assert.Equal(t, 7, s.cell.Get())
}

func TestACrashBehindASlowDiskKeepsWhatWasReached(t *testing.T) {
	work := func(_ *env, log *sim.Log[int], cell sim.Cell[int]) {
		log.Append(4)   // at once
		log.Sync()      // from 5 s to 10 s
		log.Truncate(2) // at 10 s
		cell.Set(7)     // at 15 s
		log.Append(9)   // at 20 s
		log.Sync()      // from 25 s to 30 s
	}
	for _, test := range []struct {
		do    scenario.Action
		after time.Duration
		log   []int
		cell  int
	}{
		{scenario.Kill, 2 * time.Second, []int{1, 2, 3, 4}, 0},
		{scenario.Kill, 12 * time.Second, []int{1, 2}, 0},
		{scenario.Kill, 17 * time.Second, []int{1, 2}, 7},
		{scenario.Kill, 22 * time.Second, []int{1, 2, 9}, 7},
		{scenario.PowerLoss, 7 * time.Second, []int{1, 2, 3}, 0},
		{scenario.PowerLoss, 32 * time.Second, []int{1, 2, 9}, 0},
	} {
		s, r := openRewriter(t, work)
		r.apply(slowDisk(1, 5*time.Second), time.Second+test.after)
		r.suffer(onFirst(test.do), time.Minute)
		r.suffer(onFirst(scenario.PowerLoss), 0) // An undone sync must not come back.
		assert.Equal(t, test.log, s.log.Entries(), "%+v", test)
		assert.Equal(t, test.cell, s.cell.Get(), "%+v", test)
	}
}

func TestEntriesKeepTheirContentsWhenAnAppendIsUndone(t *testing.T) {
	var held []int
	s, r := openRewriter(t, func(_ *env, log *sim.Log[int], _ sim.Cell[int]) {
		log.Append(4)
		log.Sync()
		log.Append(5)
		held = log.Entries()
	})
	r.run(time.Second - r.Now())
	r.suffer(onFirst(scenario.Kill), 0)
	s.log.Append(6)
	assert.Equal(t, []int{1, 2, 3, 4, 6}, s.log.Entries())
	assert.Equal(t, []int{1, 2, 3, 4, 5}, held)
}

func TestExitWaitsForTheRestOfTheStep(t *testing.T) {
	s, r := openRewriter(t, func(e *env, log *sim.Log[int], cell sim.Cell[int]) {
		e.Exit()
		rewrite(e, log, cell)
	})
	r.run(time.Minute)
	assert.Equal(t, []int{1, 8, 9}, s.log.Entries())
	assert.Contains(t, s.got, 99)
}

func TestTheNextLifeDoesNotQueueBehindWhatWasUndone(t *testing.T) {
	s, r := openRewriter(t, rewrite)
	r.apply(slowDisk(1, time.Hour), 2*time.Second)
	r.suffer(onFirst(scenario.Kill), 0)
	assert.Equal(t, []int{99}, s.got)
}

func TestCuringASlowDiskEndsTheWait(t *testing.T) {
	s, r := openRewriter(t, rewrite)
	r.apply(slowDisk(1, time.Hour), time.Minute)
	r.send(1)
	r.cure(slowDisk(1, time.Hour), 2*time.Second)
	assert.Equal(t, []int{5}, s.got)
	assert.Subset(t, r.news(), append(rewritten, "[1 8 9]"))
	r.run(7 * time.Second)
	assert.Zero(t, s.fired)
	r.run(2 * time.Second)
	assert.Equal(t, 1, s.fired)
	r.suffer(onFirst(scenario.PowerLoss), 0)
	assert.Equal(t, []int{1, 8, 9}, s.log.Entries())
}

func TestCuringOneOfTwoSlowDisksLeavesTheOther(t *testing.T) {
	s, r := openRewriter(t, rewrite)
	r.apply(slowDisk(1, time.Hour), 0)
	r.apply(slowDisk(2, time.Minute), 30*time.Second)
	r.cure(slowDisk(1, time.Hour), 5*time.Minute) // The work waits six times.
	assert.Empty(t, s.got)
	r.run(35 * time.Second)
	assert.Equal(t, []int{5}, s.got)
}

func TestCuringASlowDiskEndsADeadProcesssSync(t *testing.T) {
	s, r := syncSlowly(t)
	require.NoError(t, r.Apply(onFirst(scenario.Kill)))
	r.cure(slowDisk(0, time.Minute), time.Second)
	r.suffer(onFirst(scenario.PowerLoss), 0)
	assert.Equal(t, 7, s.found)

	s, r = syncSlowly(t)
	r.suffer(onFirst(scenario.Kill), 0)
	require.Equal(t, []int{1, 1}, s.got)
	r.cure(slowDisk(0, time.Minute), 2*time.Second)
	assert.Equal(t, []int{1, 1, 2}, s.got)
}

func TestCuringASlowLinkReleasesWhatItDelayed(t *testing.T) {
	for seed := range uint64(10) {
		var s stream
		r := open(t, seed, s.server)
		long := outward(1, scenario.Slow)
		long.Delay = time.Hour
		short := outward(2, scenario.Slow)
		short.Delay = 10 * time.Second
		sent := func() int { return int(r.Now() / (5 * time.Millisecond)) }
		r.apply(long, 0)
		r.apply(short, 20*time.Second)
		r.cure(long, 2*time.Second)
		assert.InDelta(t, sent()-2000, len(s.got), 220)
		r.cure(short, 2*time.Second)
		assert.InDelta(t, sent(), len(s.got), 220)
		assert.True(t, slices.IsSorted(s.got))
		assert.Zero(t, s.silentGaps)
	}
}
