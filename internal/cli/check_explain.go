package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

// checkFaultsShown bounds the faults listed between an anomaly's two operations.
const checkFaultsShown = 4

// checkAnomaly is an anomaly with the lines of the history that show it.
type checkAnomaly struct {
	// Kind is the anomaly's name.
	Kind checker.Kind `json:"kind"`
	// Partition and Value are as the history wrote them, and Offset is the record's, if that is known.
	Partition checkName       `json:"partition"`
	Value     checkName       `json:"value,omitempty"`
	Offset    *history.Offset `json:"offset"`
	// Committed says whether a lost write was committed.
	Committed *bool `json:"committed,omitempty"`
	// Summary is the anomaly in one line.
	Summary string `json:"summary"`
	// Op is the operation that made a claim, and Against the one that contradicts it.
	Op      *checkOp `json:"op"`
	Against *checkOp `json:"against"`
	// Faults is the first few of the FaultCount between the two operations.
	Faults     []checkOp `json:"faults"`
	FaultCount int       `json:"fault_count"`
	// Cycle is the steps of a G0 or a G1c.
	Cycle []checkStep `json:"cycle,omitempty"`
	// reversed says that Against was called before Op.
	reversed bool
}

type checkStep struct {
	// Relation is ww, wr or realtime.
	Relation checker.Relation `json:"relation"`
	// From and To are the lines of the two transactions.
	From int32 `json:"from_line"`
	To   int32 `json:"to_line"`
	// Text is the step in words.
	Text string `json:"text"`
}

type checkOp struct {
	// Line is the operation's line in the history, and Text is the operation in words.
	Line int32  `json:"line"`
	Text string `json:"text"`
}

// checkName is a partition or a value as its file wrote it.
type checkName string

// MarshalJSON writes an integer as a number, and any other name as a string.
func (n checkName) MarshalJSON() ([]byte, error) {
	if i, err := strconv.ParseInt(string(n), 10, 64); err == nil {
		return json.Marshal(i)
	}
	if s, err := strconv.Unquote(string(n)); err == nil {
		return json.Marshal(s)
	}
	return json.Marshal(string(n))
}

type checkExplainer struct {
	*history.History
	faults []int
}

func newCheckExplainer(h *history.History) *checkExplainer {
	e := &checkExplainer{History: h}
	for i := range h.Ops {
		if h.Ops[i].Kind == history.Fault {
			e.faults = append(e.faults, i)
		}
	}
	return e
}

func (e *checkExplainer) explain(a checker.Anomaly) checkAnomaly {
	out := checkAnomaly{
		Kind: a.Kind, Partition: checkName(e.Names.Partition(a.Partition)),
		Op: e.op(a.Op, a), Against: e.op(a.Against, a), Faults: []checkOp{},
	}
	var about []string
	if a.Kind != checker.OffsetRegression && a.Kind != checker.NoRecovery {
		out.Value = checkName(e.Names.Value(a.Value))
		about = append(about, "value "+e.value(a.Value))
	}
	if a.Offset != history.NoOffset {
		out.Offset = &a.Offset
		about = append(about, fmt.Sprintf("offset %d", a.Offset))
	}
	about = append(about, "partition "+checkShort(string(out.Partition)))
	if (a.Kind == checker.LostWrite || a.Kind == checker.Unseen) && e.Ops[a.Op].Outcome == history.Info {
		about = append(about, "of unknown outcome, but a poll returned a record of the same call")
	}
	if a.Kind == checker.LostWrite {
		if out.Committed = &a.Committed; a.Committed {
			about = append(about, "committed")
		} else {
			about = append(about, "not known to be committed")
		}
	}
	out.Summary = strings.Join(about, ", ")
	out.reversed = a.Op >= 0 && a.Against >= 0 && a.Against < a.Op
	from, to := e.span(a)
	for _, i := range e.faults {
		if at := e.Ops[i].Call; at >= from && at <= to {
			if out.FaultCount++; out.FaultCount <= checkFaultsShown {
				out.Faults = append(out.Faults, *e.op(i, a))
			}
		}
	}
	return out
}

func (e *checkExplainer) step(d checker.Dependency) checkStep {
	from, to := &e.Ops[d.From], &e.Ops[d.To]
	step := checkStep{Relation: d.Relation, From: from.Line, To: to.Line}
	partition := checkShort(e.Names.Partition(to.Partition))
	switch d.Relation {
	case checker.WriteWrite:
		step.Text = fmt.Sprintf("sent %s to partition %s, and the next record there is %s from line %d", e.value(from.Value), partition, e.record(d.Record), to.Line)
	case checker.WriteRead:
		step.Text = fmt.Sprintf("sent %s to partition %s, which line %d polled", e.value(from.Value), partition, to.Line)
	case checker.RealTime:
		step.Text = fmt.Sprintf("succeeded before line %d began", to.Line)
	}
	return step
}

// span runs from the first call of an anomaly's operations to their last
// return, or to the end of the history if nothing contradicts the claim.
func (e *checkExplainer) span(a checker.Anomaly) (from, to time.Duration) {
	from, to = history.Never, -history.Never
	for _, i := range []int{a.Op, a.Against} {
		if i >= 0 {
			from, to = min(from, e.Ops[i].Call), max(to, e.Ops[i].Call)
			if e.Ops[i].Return != history.Never {
				to = max(to, e.Ops[i].Return)
			}
		}
	}
	if a.Against < 0 {
		to = history.Never
	}
	return from, to
}

func (e *checkExplainer) op(i int, a checker.Anomaly) *checkOp {
	if i < 0 {
		return nil
	}
	op := &e.Ops[i]
	when := op.Call.String()
	if op.Return != op.Call && op.Return != history.Never {
		when += " to " + op.Return.String()
	}
	return &checkOp{Line: op.Line, Text: fmt.Sprintf("%s [%s]", e.describe(op, a), when)}
}

func (e *checkExplainer) describe(op *history.Op, a checker.Anomaly) string {
	client := "client " + checkShort(e.Names.Client(op.Client))
	switch op.Kind {
	case history.Send:
		text := fmt.Sprintf("%s sent %s with acks=%v: %s", client, e.value(op.Value), op.Acks, checkOutcome(op))
		if op.Offset != history.NoOffset && op.Outcome == history.OK {
			text += fmt.Sprintf(" at offset %d", op.Offset)
		}
		return text
	case history.Poll:
		if op.Offset != history.NoOffset {
			return fmt.Sprintf("%s polled from offset %d: %s", client, op.Offset, e.records(op, a))
		}
		return fmt.Sprintf("%s polled: %s", client, e.records(op, a))
	case history.FinalRead:
		if op.Broker != 0 {
			return fmt.Sprintf("final read from broker %d: %s", op.Broker, e.records(op, a))
		}
		return "final read: " + e.records(op, a)
	case history.LatestOffset:
		if op.Epoch != history.NoEpoch {
			return fmt.Sprintf("%s asked for the latest offset: %d in leader epoch %d", client, op.Offset, op.Epoch)
		}
		return fmt.Sprintf("%s asked for the latest offset: %d", client, op.Offset)
	case history.Delete:
		return fmt.Sprintf("%s deleted the records below offset %d: %s", client, op.Offset, checkOutcome(op))
	case history.LogStart:
		return fmt.Sprintf("the leader's log started at offset %d", op.Offset)
	case history.Fault:
		return "fault: " + checkShort(op.Note)
	default:
		return op.Kind.String()
	}
}

func checkOutcome(op *history.Op) string {
	text := op.Outcome.String()
	if op.Outcome == history.Info && op.Return == history.Never {
		text = "never returned"
	}
	if op.Note != "" && op.Outcome != history.OK {
		text += " (" + checkShort(op.Note) + ")"
	}
	return text
}

// records sums up a read, with what it held at the anomaly's offset.
func (e *checkExplainer) records(op *history.Op, a checker.Anomaly) string {
	var text string
	switch records := op.Records; len(records) {
	case 0:
		text = "no records"
	case 1:
		text = e.record(records[0])
	case 2:
		text = e.record(records[0]) + ", " + e.record(records[1])
	default:
		text = fmt.Sprintf("%d records, %s to %s", len(records), e.record(records[0]), e.record(records[len(records)-1]))
		inner := records[1 : len(records)-1]
		if i := slices.IndexFunc(inner, func(r history.Record) bool { return r.Offset == a.Offset }); i >= 0 {
			text += ", with " + e.record(inner[i])
		}
	}
	if op.Outcome != history.OK {
		text += ", " + checkOutcome(op)
	}
	return text
}

func (e *checkExplainer) record(r history.Record) string {
	if r.Offset == history.NoOffset {
		return e.value(r.Value)
	}
	return fmt.Sprintf("%s at offset %d", e.value(r.Value), r.Offset)
}

func (e *checkExplainer) value(v history.Value) string { return checkShort(e.Names.Value(v)) }

// checkShort keeps the start of a user's text, which may be a whole message or a stack trace.
func checkShort(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
