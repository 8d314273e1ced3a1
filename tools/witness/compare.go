package witness

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Dispute says how a recent run's verdict differs from what the disks showed, or returns "".
func (b *Backend) Dispute(run *results.Run) string {
	losses, watched := b.Losses(run.Scenario)
	if !watched {
		return "the run was not watched"
	}
	reported := slices.DeleteFunc(slices.Clone(run.Report.Anomalies), func(a checker.Anomaly) bool { return a.Kind != checker.LostWrite })
	reportOf := func(l Loss) int {
		return slices.IndexFunc(reported, func(a checker.Anomaly) bool { return a.Value == l.Value })
	}
	losses = slices.DeleteFunc(losses, func(l Loss) bool { return isUnconfirmedProbe(run, l) || l.unsure && reportOf(l) < 0 })
	for _, a := range reported {
		if !slices.ContainsFunc(losses, func(l Loss) bool { return l.Value == a.Value }) {
			return fmt.Sprintf("record %d is called lost, and the disks say that it was not", a.Value)
		}
	}
	// Without its final reads a run cannot name its losses, but it does not pass either.
	unread := run.Crash != "" || run.Report.Counts[checker.NoRecovery] > 0
	for _, loss := range losses {
		switch i := reportOf(loss); {
		case i < 0 && unread:
		case i < 0:
			return fmt.Sprintf("record %d is not called lost, and %s", loss.Value, loss.Why)
		case reported[i].Committed != loss.Committed:
			return fmt.Sprintf("record %d was committed: %t, and the verdict says otherwise", loss.Value, loss.Committed)
		case loss.Struck && run.Scenario.Faults == scenario.Process:
			return fmt.Sprintf("a disk fault took a copy of record %d, in a class that has none", loss.Value)
		}
	}
	return disputeJudge(run, losses, unread)
}

// disputeJudge holds what was made of the losses to the promise. An outage excuses only a loss that a disk fault had a part in.
func disputeJudge(run *results.Run, losses []Loss, unread bool) string {
	worst := scenario.NoLoss
	for _, loss := range losses {
		if loss.Committed {
			worst = scenario.CommittedLoss
		} else if worst == scenario.NoLoss {
			worst = scenario.TailLoss
		}
	}
	cell := results.NewCell(run.Scenario, nil)
	broken := worst == scenario.CommittedLoss && cell.Promised || worst != scenario.NoLoss && cell.PromisedAcked
	outage := run.BeyondClass && slices.ContainsFunc(losses, func(l Loss) bool { return l.Struck })
	switch {
	case worst != run.Loss && !unread:
		return fmt.Sprintf("the run's loss is called %s, and was %s", run.Loss, worst)
	case broken && !outage && run.Verdict != checker.Invalid:
		return "a promised record was lost, and the run is " + string(run.Verdict)
	default:
		return ""
	}
}

// isUnconfirmedProbe reports whether ackcheck sent a record itself, with acks=1, to see that a healed
// cluster works, and did not see it committed in time.
func isUnconfirmedProbe(run *results.Run, l Loss) bool {
	ops := run.History.Ops
	healed := slices.IndexFunc(ops, func(op history.Op) bool { return op.Kind == history.Heal })
	return healed >= 0 && slices.ContainsFunc(ops[healed:], func(op history.Op) bool {
		return op.Kind == history.Send && op.Value == l.Value && op.Acks == history.AcksLeader && op.Outcome != history.OK
	})
}
