package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/markup"
)

// How many anomalies of a kind are shown, however many there are.
const (
	checkExamplesInJSON = 10
	checkExamplesInText = 3
)

// checkResult is what check prints. Its JSON form is a contract.
type checkResult struct {
	// Version is that of the format, which is 1.
	Version int `json:"version"`
	// Verdict is valid, invalid or inconclusive.
	Verdict checker.Verdict `json:"verdict"`
	// Operations, Acknowledged, Lost, LostCommitted and StaleReads are totals over the whole history.
	Operations    int `json:"operations"`
	Acknowledged  int `json:"acknowledged"`
	Lost          int `json:"lost"`
	LostCommitted int `json:"lost_committed"`
	StaleReads    int `json:"stale_reads"`
	// Counts has the full count of each kind of anomaly that fails the history, and Tolerated that of each other kind found.
	Counts    map[checker.Kind]int `json:"counts"`
	Tolerated map[checker.Kind]int `json:"tolerated"`
	// Doubts says, in sentences, why the history may not show an anomaly.
	Doubts []string `json:"doubts"`
	// Anomalies has up to ten of each kind in Counts.
	Anomalies []checkAnomaly `json:"anomalies"`
	// Drawing is the file of the picture, relative to --out, if one was written.
	Drawing string `json:"drawing,omitempty"`
	// owesUnknown says that a send of unknown outcome may be among those that are missing.
	owesUnknown bool
}

func newCheckResult(h *history.History, r *checker.Report) *checkResult {
	result := &checkResult{
		Version: 1, Verdict: r.Verdict, Operations: len(h.Ops),
		Acknowledged: r.Acknowledged, Lost: r.Lost, LostCommitted: r.LostCommitted, StaleReads: r.StaleReads,
		// Scripts get empty collections, never null.
		Counts: map[checker.Kind]int{}, Tolerated: map[checker.Kind]int{},
		Doubts: append([]string{}, r.Doubts...), Anomalies: []checkAnomaly{},
	}
	maps.Copy(result.Counts, r.Counts)
	maps.Copy(result.Tolerated, r.Tolerated)
	if len(r.Counts)+len(r.Tolerated) == 0 {
		return result // The rest takes two more passes over a long history.
	}
	result.owesUnknown = h.WholeCalls && slices.ContainsFunc(h.Ops, func(op history.Op) bool {
		return op.Kind == history.Send && op.Outcome == history.Info && op.Offset >= 0
	})
	explainer := newCheckExplainer(h)
	for _, kind := range checker.Kinds() {
		shown := 0
		for _, committed := range []bool{true, false} {
			for _, a := range r.Anomalies {
				if a.Kind == kind && a.Committed == committed && shown < checkExamplesInJSON {
					explained := explainer.explain(a)
					for _, d := range r.Cycles[a] {
						explained.Cycle = append(explained.Cycle, explainer.step(d))
					}
					result.Anomalies = append(result.Anomalies, explained)
					shown++
				}
			}
		}
	}
	return result
}

func (r *checkResult) writeJSON(w io.Writer) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(r)
}

func (r *checkResult) writeText(w io.Writer, name, out string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", name, r.Verdict)
	fmt.Fprintf(&b, "%s, %s acknowledged, %d lost", english.Count(r.Operations, "operation"), english.Count(r.Acknowledged, "send"), r.Lost)
	if r.Lost > 0 {
		fmt.Fprintf(&b, " (%d committed)", r.LostCommitted)
	}
	if r.StaleReads > 0 {
		fmt.Fprintf(&b, ", %s", english.Count(r.StaleReads, "stale read"))
	}
	b.WriteString("\n")
	r.writeCounts(&b)
	if len(r.Doubts) > 0 {
		b.WriteString("\nThe history proves less than it should:\n")
		for _, doubt := range r.Doubts {
			fmt.Fprintf(&b, "  %s\n", markup.Terminal(doubt))
		}
	}
	for _, kind := range checker.Kinds() {
		r.writeExamples(&b, kind)
	}
	if r.Drawing != "" {
		fmt.Fprintf(&b, "\nThe failing window is drawn in %s\n", markup.Terminal(filepath.Join(out, r.Drawing)))
	} else if r.Counts[checker.NotLinearizable] > 0 && out == "" {
		b.WriteString("\nAdd --out DIR to have the failing window drawn as HTML.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *checkResult) writeCounts(b *strings.Builder) {
	if len(r.Counts)+len(r.Tolerated) > 0 {
		b.WriteString("\n")
	}
	for _, kind := range checker.Kinds() {
		meaning := checkMeanings[kind]
		if r.owesUnknown {
			meaning = strings.Replace(meaning, "acknowledged, and", "known to be written, and", 1)
		}
		if n := r.Counts[kind]; n > 0 {
			fmt.Fprintf(b, "%9d  %s: %s\n", n, kind, meaning)
		}
		if n := r.Tolerated[kind]; n > 0 {
			fmt.Fprintf(b, "%9d  %s (tolerated): %s\n", n, kind, meaning)
		}
	}
}

func (r *checkResult) writeExamples(b *strings.Builder, kind checker.Kind) {
	examples := slices.DeleteFunc(slices.Clone(r.Anomalies), func(a checkAnomaly) bool { return a.Kind != kind })
	examples = examples[:min(len(examples), checkExamplesInText)]
	for _, a := range examples {
		fmt.Fprintf(b, "\n%s: %s\n", kind, markup.Terminal(a.Summary))
		line := func(op *checkOp) {
			if op != nil {
				fmt.Fprintf(b, "  line %-7d %s\n", op.Line, markup.Terminal(op.Text))
			}
		}
		for _, step := range a.Cycle {
			line(&checkOp{step.From, fmt.Sprintf("%s (%s)", step.Text, step.Relation)})
		}
		if a.Cycle != nil {
			continue
		}
		first, second := a.Op, a.Against
		if a.reversed {
			first, second = second, first
		}
		line(first)
		for i := range a.Faults {
			line(&a.Faults[i])
		}
		if more := a.FaultCount - len(a.Faults); more > 0 {
			fmt.Fprintf(b, "  %12s and %s\n", "", english.Count(more, "more fault"))
		}
		line(second)
	}
	if more := r.Counts[kind] - len(examples); more > 0 {
		fmt.Fprintf(b, "\n%s: %d more\n", kind, more)
	}
}

var checkMeanings = map[checker.Kind]string{
	checker.LostWrite:           "acknowledged, and missing where it had to be read",
	checker.VanishedRead:        "read, and then missing from a final read",
	checker.Unseen:              "acknowledged, and no poll got that far",
	checker.InconsistentOffsets: "one offset held two values",
	checker.Divergence:          "two final reads disagree",
	checker.PhantomRead:         "read, and never sent",
	checker.AbortedRead:         "read, though its send certainly failed",
	checker.Duplicate:           "one value is at two offsets",
	checker.NonmonotonicSend:    "a producer's later send is stored before an earlier one",
	checker.IntNonmonotonicSend: "the sends of one call are stored out of order",
	checker.IntSendSkip:         "other records lie between the sends of one call",
	checker.PollSkip:            "a consumer passed over a record between two polls",
	checker.IntPollSkip:         "one poll passed over a record",
	checker.NonmonotonicPoll:    "a consumer went back between two polls",
	checker.IntNonmonotonicPoll: "one read went back or repeated an offset",
	checker.OffsetRegression:    "the latest offset fell",
	checker.DeletedRead:         "read, after its deletion had been acknowledged",
	checker.StaleRead:           "an answer left out a record that was known before the call",
	checker.NotLinearizable:     "a partition fits no append-only log in real-time order",
	checker.PrecommittedRead:    "a transaction polled its own record before it had committed",
	checker.CircularFlow:        "a cycle of transactions, in which one polled another's record",
	checker.WriteCycle:          "a cycle of transactions, each of which wrote before the next",
	checker.NoRecovery:          "a partition took no send after healing",
}
