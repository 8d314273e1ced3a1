package ackcheck

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/nemesis"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// diary notes all that a story might need, since which record it follows is known
// only once the run has been checked. A nil diary notes nothing.
type diary struct {
	entries []diaryEntry
	// recoveredAt indexes the first entry of the final reads.
	recoveredAt int
}

type diaryEntry struct {
	at   time.Duration
	kind results.MomentKind
	text string
	// partition is everyPartition for an entry that concerns them all.
	partition history.Partition
	state     cluster.PartitionState // MomentStart, MomentPartition
	move      nemesis.Move           // MomentFault, MomentCure
	op        int                    // MomentClient
	scripted  bool
	broker    history.BrokerID // MomentCopies
	log       []history.Record
	watermark history.Offset // an entry with no kind
}

const everyPartition history.Partition = -1

func (d *diary) add(r *runner, e diaryEntry) {
	if d != nil {
		e.at = r.cluster.Now()
		d.entries = append(d.entries, e)
	}
}

func (d *diary) open(r *runner) {
	for p := 0; d != nil && p < r.scenario.Settings.PartitionCount(); p++ {
		d.add(r, diaryEntry{kind: results.MomentStart, partition: history.Partition(p), state: *r.cluster.Partition(history.Partition(p))})
	}
}

func (d *diary) note(r *runner, kind results.MomentKind, text string) {
	if d != nil {
		d.add(r, diaryEntry{kind: kind, text: text, partition: everyPartition})
	}
}

func (d *diary) recovered() {
	if d != nil {
		d.recoveredAt = len(d.entries)
	}
}

func (d *diary) move(r *runner, m *nemesis.Move, text string) {
	kind := results.MomentStep
	if m.Cure {
		kind = results.MomentCure
	} else if m.Action.Do.IsFault() {
		kind = results.MomentFault
	}
	d.add(r, diaryEntry{kind: kind, text: text, partition: everyPartition, move: *m})
}

func (d *diary) scripted(r *runner, op int) {
	d.add(r, diaryEntry{kind: results.MomentClient, partition: r.history.Ops[op].Partition, op: op, scripted: true})
}

func (d *diary) observe(r *runner, ev *cluster.Event) {
	if d == nil {
		return
	}
	switch ev.Kind {
	case cluster.PartitionChanged:
		d.add(r, diaryEntry{kind: results.MomentPartition, partition: ev.Partition, state: *r.cluster.Partition(ev.Partition)})
	case cluster.LogChanged:
		d.add(r, diaryEntry{kind: results.MomentCopies, partition: ev.Partition, broker: ev.Broker, log: ev.Log})
	case cluster.Committed:
		d.add(r, diaryEntry{partition: ev.Partition, watermark: ev.Record.Offset + 1})
	case cluster.RegisteredUnclean:
		d.note(r, results.MomentStep, fmt.Sprintf("broker %d registers after an unclean stop", ev.Broker))
	case cluster.Completed:
		id := ev.Result.ID
		if op := &r.history.Ops[id]; op.Kind == history.Send && !slices.ContainsFunc(r.named, func(n namedSend) bool { return n.op == id }) {
			d.add(r, diaryEntry{kind: results.MomentClient, partition: op.Partition, op: id})
		}
	case cluster.Marked:
	}
}

func describeNodes(n scenario.Nodes) string {
	var parts []string
	switch brokers := n &^ (scenario.Controller | scenario.Clients); brokers.Len() {
	case 0:
	case 1:
		parts = append(parts, "broker "+brokers.String())
	default:
		parts = append(parts, "brokers "+brokers.String())
	}
	if n&scenario.Controller != 0 {
		parts = append(parts, "the controller")
	}
	if n&scenario.Clients != 0 {
		parts = append(parts, "the clients")
	}
	return strings.Join(parts, " and ")
}

func describeMove(m *nemesis.Move) string {
	a := &m.Action
	target := describeNodes(a.Target)
	switch {
	case m.Cure && a.Do == scenario.Pause:
		return "resume " + target
	case m.Cure && a.Do.EndsProcess():
		return "start " + target
	case m.Cure:
		return fmt.Sprintf("end the %s fault on %s", a.Do, target)
	case a.Do.OnNetwork():
		return describeNetworkFault(a)
	}
	switch a.Do {
	case scenario.Stop:
		return "stop " + target + " cleanly"
	case scenario.PowerLoss:
		return "power loss on " + target
	case scenario.Wipe:
		return "wipe the disk of " + target
	case scenario.SlowDisk:
		return fmt.Sprintf("slow the disk of %s by %s", target, a.Delay)
	case scenario.MoveLeader:
		return "move the leader to " + target
	case scenario.Set:
		return "set " + a.Setting.String()
	case scenario.Elect:
		return "force an unclean election"
	default:
		return string(a.Do) + " " + target
	}
}

func describeNetworkFault(a *cluster.Action) string {
	near, far := describeNodes(a.Target), describeNodes(a.Peer)
	if a.Do == scenario.Cut && a.Direction == scenario.BothWays && a.Traffic == scenario.AllTraffic {
		return "cut " + near + " off from " + far
	}
	what := "traffic"
	if a.Traffic != scenario.AllTraffic {
		what = string(a.Traffic)
	}
	if a.Do == scenario.Slow {
		what += " by " + a.Delay.String()
	}
	switch a.Direction {
	case scenario.Outbound:
		return fmt.Sprintf("%s %s from %s to %s", a.Do, what, near, far)
	case scenario.Inbound:
		return fmt.Sprintf("%s %s from %s to %s", a.Do, what, far, near)
	default:
		return fmt.Sprintf("%s %s between %s and %s", a.Do, what, near, far)
	}
}

func describeOutcome(op *history.Op) string {
	if op.Note == "" {
		return op.Outcome.String()
	}
	return op.Outcome.String() + " (" + op.Note + ")"
}
