package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/page/english"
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

// document is about the history of that name. Out is the folder of the drawing, if there is one.
func (r *checkResult) document(name, out string) *page.Document {
	totals := fmt.Sprintf("%s, %s acknowledged, %d lost", english.Count(r.Operations, "operation"), english.Count(r.Acknowledged, "send"), r.Lost)
	if r.Lost > 0 {
		totals += fmt.Sprintf(" (%d committed)", r.LostCommitted)
	}
	if r.StaleReads > 0 {
		totals += ", " + english.Count(r.StaleReads, "stale read")
	}
	body := []page.Block{page.Paragraph{fmt.Sprintf("%s: %s", name, r.Verdict), totals}, r.counts()}
	if len(r.Doubts) > 0 {
		doubts := page.Listing{"The history proves less than it should:"}
		for _, doubt := range r.Doubts {
			doubts = append(doubts, "  "+doubt)
		}
		body = append(body, doubts)
	}
	for _, kind := range checker.Kinds() {
		body = append(body, r.examples(kind)...)
	}
	if r.Drawing != "" {
		body = append(body, page.Paragraph{"The failing window is drawn in " + filepath.Join(out, r.Drawing)})
	} else if r.Counts[checker.NotLinearizable] > 0 && out == "" {
		body = append(body, page.Paragraph{"Add --out DIR to have the failing window drawn as HTML."})
	}
	return &page.Document{Body: body, JSON: page.IndentedJSON(r)}
}

func (r *checkResult) counts() page.Listing {
	var lines page.Listing
	for _, kind := range checker.Kinds() {
		meaning := checkMeanings[kind]
		if r.owesUnknown {
			meaning = strings.Replace(meaning, "acknowledged, and", "known to be written, and", 1)
		}
		if n := r.Counts[kind]; n > 0 {
			lines = append(lines, fmt.Sprintf("%9d  %s: %s", n, kind, meaning))
		}
		if n := r.Tolerated[kind]; n > 0 {
			lines = append(lines, fmt.Sprintf("%9d  %s (tolerated): %s", n, kind, meaning))
		}
	}
	return lines
}

func (r *checkResult) examples(kind checker.Kind) []page.Block {
	var examples []page.Block
	for _, a := range r.Anomalies {
		if a.Kind == kind && len(examples) < checkExamplesInText {
			examples = append(examples, a.listing())
		}
	}
	if more := r.Counts[kind] - len(examples); more > 0 {
		examples = append(examples, page.Listing{fmt.Sprintf("%s: %d more", kind, more)})
	}
	return examples
}

// listing has the lines of the history that show the anomaly.
func (a checkAnomaly) listing() page.Listing {
	lines := page.Listing{fmt.Sprintf("%s: %s", a.Kind, a.Summary)}
	add := func(op *checkOp) {
		if op != nil {
			lines = append(lines, fmt.Sprintf("  line %-7d %s", op.Line, op.Text))
		}
	}
	for _, step := range a.Cycle {
		add(&checkOp{step.From, fmt.Sprintf("%s (%s)", step.Text, step.Relation)})
	}
	if a.Cycle != nil {
		return lines
	}
	first, second := a.Op, a.Against
	if a.reversed {
		first, second = second, first
	}
	add(first)
	for i := range a.Faults {
		add(&a.Faults[i])
	}
	if more := a.FaultCount - len(a.Faults); more > 0 {
		lines = append(lines, fmt.Sprintf("  %12s and %s", "", english.Count(more, "more fault")))
	}
	add(second)
	return lines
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
