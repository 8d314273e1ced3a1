package ackcheck

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	maxStoryLines = 25
	// logWindow is how many records of each log a Moment shows.
	logWindow = 12
)

// teller turns a diary into the story of one partition and, if there is one, one record.
type teller struct {
	*runner
	story     results.Story
	partition history.Partition
	anomaly   *checker.Anomaly
	value     history.Value // 0 if the story follows no record

	state     cluster.PartitionState
	watermark history.Offset
	logs      [scenario.MaxBrokers + 1][]history.Record
	faults    []cluster.Action
	holders   scenario.Nodes
	// damaged are the brokers whose logs have not been reported since a lossy fault, which may be cured by then.
	damaged scenario.Nodes
}

func (r *runner) tell(run *results.Run) *results.Story {
	t := &teller{runner: r, anomaly: worst(run), watermark: history.NoOffset}
	t.story.Offset = history.NoOffset
	if a := t.anomaly; a != nil {
		if t.partition, t.value = a.Partition, a.Value; a.Value != 0 {
			t.story.Record, t.story.Offset = r.recordName(a.Value), a.Offset
		}
	} else if len(r.scenario.Steps) > 0 {
		t.partition = r.scenario.Steps[0].Partition
	}
	t.story.Replicas = slices.Sorted(slices.Values(r.scenario.Settings.Replicas(t.partition)))
	for i := range r.diary.entries {
		if e := &r.diary.entries[i]; e.partition == t.partition || e.partition == everyPartition {
			t.read(e, r.diary.recoveredAt > 0 && i >= r.diary.recoveredAt)
		}
	}

	var ending []string
	if finding := t.finding(run); finding != "" {
		var at time.Duration
		if n := len(r.history.Ops); n > 0 {
			at = r.history.Ops[n-1].Call
		}
		t.add(at, results.MomentFinding, finding)
		if r.traits.Simulated && r.options.Promise == nil && run.Crash == "" {
			ending = append(ending, r.prevention(run, t.partition))
		}
	}
	t.story.Lines = append(storyLines(t.story.Moments, maxStoryLines-len(ending)), ending...)
	return &t.story
}

// read takes in one entry. During the final reads, only the record's copies matter.
func (t *teller) read(e *diaryEntry, final bool) {
	switch e.kind {
	case "":
		t.watermark = e.watermark
	case results.MomentStart, results.MomentPartition:
		was := t.state
		t.state = e.state
		if !final && (e.kind == results.MomentStart || was.Leader != e.state.Leader || was.ISR != e.state.ISR || was.ELR != e.state.ELR) {
			t.add(e.at, e.kind, t.describeState(e.kind == results.MomentPartition && was.Leader != e.state.Leader))
		}
	case results.MomentCopies:
		was := t.logs[e.broker]
		t.logs[e.broker] = e.log
		if len(was) == 0 || len(e.log) < len(was) || &was[0] != &e.log[0] {
			t.followRecord(e, e.log)
		} else if !t.holders.Has(e.broker) { // It only grew.
			t.followRecord(e, e.log[len(was):])
		}
		t.damaged &^= scenario.Brokers(e.broker)
	case results.MomentClient:
		if op := &t.history.Ops[e.op]; e.scripted || op.Value == t.value {
			t.add(e.at, e.kind, t.describeOp(op))
		}
	case results.MomentFault, results.MomentCure:
		a := e.move.Action
		t.faults = slices.DeleteFunc(t.faults, func(f cluster.Action) bool {
			return f.ID == a.ID || a.Do.EndsProcess() && f.Target == a.Target && (f.Do == scenario.Pause || f.Do.EndsProcess())
		})
		if !e.move.Cure && a.Do.Lasts() {
			t.faults = append(t.faults, a)
		}
		if !e.move.Cure && a.Do.IsLossy() {
			t.damaged |= a.Target
		}
		t.add(e.at, e.kind, e.text)
	default:
		t.add(e.at, e.kind, e.text)
	}
}

func (t *teller) describeState(elected bool) string {
	s := &t.state
	text := fmt.Sprintf("Leader: %s  Isr: %s", scenario.Brokers(s.Leader), s.ISR)
	switch {
	case !t.traits.Controller:
		text = "Leader: " + scenario.Brokers(s.Leader).String()
	case t.scenario.Settings.ELR:
		text += "  Elr: " + s.ELR.String()
	}
	if t.watermark != history.NoOffset || t.traits.Controller {
		text += fmt.Sprint("  HW: ", max(t.watermark, 0))
	}
	if elected && s.Leader != 0 && s.Election != "" {
		text += "  (" + string(s.Election) + " election)"
	}
	return text
}

func (t *teller) describeOp(op *history.Op) string {
	if op.Kind != history.Send {
		if op.Outcome != history.OK {
			return "read: " + describeOutcome(op)
		}
		return fmt.Sprintf("read: %v", t.recordNames(op.Records))
	}
	text := fmt.Sprintf("send %s (acks=%s): ", t.recordName(op.Value), op.Acks)
	switch {
	case op.Outcome == history.Fail:
		return text + "failed; the last error was " + op.Note
	case op.Outcome == history.Info:
		return text + "outcome unknown; the last error was " + op.Note
	case op.Offset == history.NoOffset:
		return text + "acknowledged"
	default:
		return text + fmt.Sprint("acknowledged at offset ", op.Offset)
	}
}

func (t *teller) followRecord(e *diaryEntry, log []history.Record) {
	i := slices.IndexFunc(log, func(r history.Record) bool { return r.Value == t.value })
	if t.value == 0 || (i >= 0) == t.holders.Has(e.broker) {
		return
	}
	name := t.story.Record
	t.holders ^= scenario.Brokers(e.broker)
	var text string
	switch {
	case i >= 0:
		if t.story.Offset == history.NoOffset {
			t.story.Offset = log[i].Offset
		}
		text = fmt.Sprintf("%s is stored on %s", name, describeNodes(t.holders))
		// One line does for copies that are made one after another.
		if n := len(t.story.Moments) - 1; n >= 0 && strings.HasPrefix(t.story.Moments[n].Text, name+" is stored on ") {
			t.story.Moments = t.story.Moments[:n]
		}
	case t.holders == 0:
		text = fmt.Sprintf("broker %d %s %s, the last copy", e.broker, t.howLost(e.broker), name)
	default:
		text = fmt.Sprintf("broker %d %s %s, leaving it on %s", e.broker, t.howLost(e.broker), name, describeNodes(t.holders))
	}
	t.add(e.at, results.MomentCopies, text)
}

func (t *teller) howLost(b history.BrokerID) string {
	if t.damaged.Has(b) {
		return "loses"
	}
	return "truncates"
}

func (t *teller) finding(run *results.Run) string {
	if run.Crash != "" {
		reason, _, _ := strings.Cut(run.Crash, "\n")
		return "CRASH: " + reason
	}
	a := t.anomaly
	if a == nil {
		return ""
	}
	where := "the final read"
	if a.Against >= 0 && t.history.Ops[a.Against].Broker != 0 {
		where += fmt.Sprint(" from broker ", t.history.Ops[a.Against].Broker)
	}
	switch {
	case a.Kind == checker.LostWrite && a.Committed:
		return fmt.Sprintf("LOST: %s was acknowledged and committed, and %s lacks it", t.story.Record, where)
	case a.Kind == checker.LostWrite:
		return fmt.Sprintf("LOST: %s was acknowledged above the high watermark, and %s lacks it", t.story.Record, where)
	case a.Kind == checker.VanishedRead:
		return fmt.Sprintf("VANISHED: %s was read, and %s lacks it", t.story.Record, where)
	case a.Kind == checker.NoRecovery:
		return "NO RECOVERY: every fault had ended, and no new write was acknowledged"
	case t.value == 0:
		return fmt.Sprintf("ANOMALY: %s at offset %d", a.Kind, a.Offset)
	default:
		return fmt.Sprintf("ANOMALY: %s, of %s at offset %d", a.Kind, t.story.Record, a.Offset)
	}
}

func (t *teller) add(at time.Duration, kind results.MomentKind, text string) {
	m := results.Moment{
		Millis: at.Milliseconds(), Kind: kind, Text: text, Leader: t.state.Leader, HighWatermark: t.watermark,
		ISR: slices.AppendSeq([]history.BrokerID{}, t.state.ISR.IDs()), ELR: slices.AppendSeq([]history.BrokerID{}, t.state.ELR.IDs()),
	}
	for _, b := range t.story.Replicas {
		replica := results.ReplicaState{From: max(0, t.story.Offset-logWindow/2), Records: []string{}}
		for _, record := range t.logs[b] {
			if replica.LogEnd = record.Offset + 1; record.Offset >= replica.From && len(replica.Records) < logWindow {
				replica.Records = append(replica.Records, t.recordName(record.Value))
			}
		}
		for _, f := range t.faults {
			if f.Target.Has(b) {
				replica.Faults = append(replica.Faults, f.Do)
			}
		}
		m.Replicas = append(m.Replicas, replica)
	}
	t.story.Moments = append(t.story.Moments, m)
}

// storyLines words the moments, leaving out the least telling ones if there are too many.
func storyLines(moments []results.Moment, most int) []string {
	lastFate := len(moments)
	for i, m := range moments {
		if m.Kind == results.MomentCopies && strings.HasSuffix(m.Text, "the last copy") {
			lastFate = i
		}
	}
	keep := make([]int, 0, len(moments))
	for i, m := range moments {
		if i <= lastFate || m.Kind == results.MomentFinding || m.Kind == results.MomentClient {
			keep = append(keep, i)
		}
	}
	weight := func(i int) int {
		switch m := &moments[i]; {
		case m.Kind == results.MomentStep || m.Kind == results.MomentPartition && m.Leader == moments[i-1].Leader:
			return 0
		case m.Kind == results.MomentCure || m.Kind == results.MomentPartition:
			return 1
		case m.Kind == results.MomentFault:
			return 2
		case m.Kind == results.MomentFinding:
			return 4
		default:
			return 3
		}
	}
	omitted := 0
	for ; len(keep) > most-min(omitted, 1); omitted++ {
		i := slices.Index(keep, slices.MinFunc(keep, func(a, b int) int { return weight(a) - weight(b) }))
		keep = slices.Delete(keep, i, i+1)
	}

	var lines []string
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("(%d lesser events are left out; --trace shows everything)", omitted))
	}
	for _, i := range keep {
		m := &moments[i]
		indent := "  "
		if m.Kind == results.MomentFault || m.Kind == results.MomentCure || m.Kind == results.MomentFinding {
			indent = ""
		}
		lines = append(lines, fmt.Sprintf("%6.1fs  %s%s", float64(m.Millis)/1000, indent, m.Text))
	}
	return lines
}
