package judge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestAForcedElectionExcusesOnlyWhatItCouldHaveTouched(t *testing.T) {
	const why = "a step forced an unclean election"
	election := changing(change(4, 2, two, cluster.UncleanElection), change(6, 2, one|two|three, cluster.UncleanElection))
	early := func(kind history.Kind, offset history.Offset) edit {
		return all(election, then(history.Op{
			Kind: kind, Outcome: history.OK, Acks: history.AcksAll, Value: 10, Offset: offset, Call: seconds(2), Return: seconds(2),
		}))
	}
	seenLate, diverged := between(checker.Duplicate, 8, 2), between(checker.Divergence, 8, 9)
	diverged.Offset = 7
	nowhere := lost(1)
	nowhere.Offset = history.NoOffset
	noOffsets := func(f *play.Facts) {
		f.History.Ops[0].Offset, f.History.Ops[1].Offset = history.NoOffset, history.NoOffset
	}
	for name, c := range map[string]struct {
		edit  edit
		found checker.Anomaly
		why   string
	}{
		"an old duplicate is only seen afterwards": {election, seenLate, ""},
		"its send was answered as the step fired":  {all(election, func(f *play.Facts) { f.History.Ops[1].Return = seconds(3) }), seenLate, why},
		"another send had taken the offset":        {early(history.Send, 0), lost(1), ""},
		"two sends were told no offset":            {all(election, noOffsets), nowhere, why},
		"a poll had only begun at it":              {early(history.Poll, 0), lost(1), why},
		"a send shows that the log was longer":     {early(history.Send, 50), diverged, why},
		"a deletion only reached beyond its end":   {early(history.Delete, 50), diverged, ""},
		"real brokers elect somebody":              {all(onRealBrokers, changing(change(4, 2, two, ""))), lost(1), why},
		"they elect nobody":                        {all(onRealBrokers, changing(change(4, 0, 0, ""))), lost(1), ""},
	} {
		assertExcuse(t, facts(t, "steps: [elect]", c.edit), c.found, c.why, name)
	}

	f := facts(t, "steps: [elect]", election)
	assert.Equal(t, checker.Valid, judged(f, lost(1)).Verdict)
	assert.Equal(t, checker.Invalid, judge.Run(f, reportOf(lost(1)), &scenario.Promise{Committed: true}).Verdict, "only Kafka's promise is waived")
}

func TestOnlyACommittedLossNeedsACauseWhileLessIsPromised(t *testing.T) {
	const (
		why     = "a step set min.insync.replicas=1"
		lower   = "{set: {min.insync.replicas: 1}}"
		weak    = "faults: power\nsteps: [" + lower + "]"
		undone  = "faults: power\nsteps: [" + lower + ", {set: {min.insync.replicas: 2}}]"
		both    = "faults: power\nsteps: [" + goUnclean + ", " + lower + "]"
		unclean = "faults: power\nsteps: [" + goUnclean + ", {set: {retention.ms: 100000}}]"
		swapped = "faults: power\nsteps: [" + lower + ", " + goUnclean + ", {set: {min.insync.replicas: 2}}]"
		joined  = "rf: 1\nbrokers: 3\nsettings: {acks: 1}\nsteps: [{reassign: [1, 2]}]"
	)
	hit := func(do scenario.Action, at int) edit { return with(fault(do, one, 0, at, at+1)) }
	for name, c := range map[string]struct {
		file  string
		edit  edit
		found checker.Anomaly
		why   string
	}{
		"nothing happens, and the run never recovers": {weak, nil, lost(1), ""},
		"a broker is killed":                          {weak, hit(scenario.Kill, 4), lost(1), ""},
		"it loses power":                              {weak, hit(scenario.PowerLoss, 4), lost(1), why},
		"it does so as the setting is undone":         {undone, all(firedAt(3, 5), hit(scenario.PowerLoss, 5)), lost(1), why},
		"it does so afterwards":                       {undone, all(firedAt(3, 5), hit(scenario.PowerLoss, 6)), lost(1), ""},
		"a second setting makes that dangerous":       {both, hit(scenario.PowerLoss, 4), lost(1), "a step set unclean.leader.election.enable=true"},
		"a second setting does not":                   {unclean, hit(scenario.PowerLoss, 4), lost(1), ""},
		"it was dangerous until a later one":          {swapped, all(firedAt(3, 4, 6), hit(scenario.PowerLoss, 5)), lost(1), why},
		"a tail is lost with no such cause":           {joined, nil, lostTail(2), "a step moved the replicas to where less is promised"},
	} {
		assertExcuse(t, facts(t, c.file, c.edit), c.found, c.why, name)
	}
}

func TestALostTailIsNoSignOfTheExpectedRewrite(t *testing.T) {
	const file = sendsAB + "bug: planted\nexpect: {loss: committed}"
	phantom := about(checker.PhantomRead, 3)
	for loss, want := range map[checker.Anomaly]results.Status{lost(1): results.Passed, lostTail(1): results.Failed} {
		s := playScript(t, file, finds(lost(1)), finds(loss, phantom))
		assert.Equal(t, want, s.Status(), s.Reason())
	}
}

func TestAWaiverWaitsOnlyForItsOwnPartitionsISR(t *testing.T) {
	const file = "partitions: 2\nfaults: power\nsteps: [{set: {min.insync.replicas: 1}}, {set: {min.insync.replicas: 2}}]"
	for p, why := range map[history.Partition]string{0: "a step set min.insync.replicas=1", 1: ""} {
		f := facts(t, file, firedAt(3, 5), with(fault(scenario.PowerLoss, two, 0, 4, 5)), changing(on(p, change(4, 1, one, ""))))
		assertExcuse(t, f, lost(6), why, "sent after the setting is undone")
	}
}
