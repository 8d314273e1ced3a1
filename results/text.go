package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/markup"
	"github.com/ackcheck/ackcheck/scenario"
)

// BlockRuns is the number of simulated runs in a block. A counterexample names the block that it came from.
const BlockRuns = 512

// DefaultSeed is the seed of a search that names none.
const DefaultSeed = 1

// command returns the command line that searches one cell again, or that tells the stories of its known flaws.
func (r *Report) command(c *Cell, flaws bool) string {
	words := []string{"ackcheck run --acks", c.Acks.String(), "--min-isr", fmt.Sprint(c.MinISR), "--faults", string(c.Faults)}
	add := func(when bool, more ...string) {
		if when {
			words = append(words, more...)
		}
	}
	add(c.Unclean, "--unclean")
	add(c.RF != 3, "--rf", fmt.Sprint(c.RF))
	add(c.Brokers != c.RF || c.Operations, "--brokers", fmt.Sprint(c.Brokers))
	add(c.Partitions != 1, "--partitions", fmt.Sprint(c.Partitions))
	add(c.otherRelease(), "--kafka-version", c.Kafka.String())
	add(c.ELR != kafka.Of(c.Kafka).Has(kafka.ELRByDefault), fmt.Sprint("--elr=", c.ELR))
	add(c.Zones > 0, "--zones", fmt.Sprint(c.Zones))
	add(c.ZoneLatencyMicros > 0, "--zone-latency", c.zoneLatency().String())
	add(c.Controllers > 0, "--controllers", fmt.Sprint(c.Controllers))
	add(c.Combined, "--combined")
	add(c.LogDirs > 0, "--log-dirs", fmt.Sprint(c.LogDirs))
	add(c.Operations, "--operations")
	add(c.BackupMillis > 0, "--backup", fmt.Sprint(time.Duration(c.BackupMillis)*time.Millisecond))
	add(c.Fsync, "--fsync")
	add(c.Lossy > 1, "--lossy", fmt.Sprint(c.Lossy))
	add(c.Bug != "", "--bug", markup.Shell(c.Bug))
	add(c.BugFixed, "--bug-fixed")
	for _, setting := range c.Settings {
		add(true, "--set", markup.Shell(setting))
	}
	add(r.WithFlaws, "--with-flaws")
	add(r.StrictReads, "--strict-reads")
	if flaws {
		return strings.Join(append(words, "--story"), " ")
	}
	add(r.Seed != DefaultSeed, "--seed", fmt.Sprint(r.Seed))
	add(r.Exhaustive > 0, "--exhaustive", fmt.Sprint(r.Exhaustive))
	add(r.Exhaustive == 0 && !r.Partial && (r.Command == "run" || c.Violations > 0), "--runs", fmt.Sprint(r.Runs))
	add(r.Partial && c.Counterexample != nil, "--runs", fmt.Sprint(max(c.Runs, (c.Counterexample.Block+1)*BlockRuns)))
	return strings.Join(words, " ")
}

// Heading names a cell: its scenario, or else its settings and fault class.
func (c *Cell) Heading() string {
	if c.Name != "" {
		return c.Name
	}
	heading := fmt.Sprintf("acks=%s, min ISR %d, unclean election %s, %s faults", c.Acks, c.MinISR, onOff(c.Unclean), c.Faults)
	if c.otherRelease() {
		heading += ", Kafka " + c.Kafka.String()
	}
	return heading
}

// Details returns what `ackcheck run` prints about one of the report's cells,
// below its status: the figures of a search, and any story.
func (r *Report) Details(c *Cell) []string {
	var lines []string
	if c.Kind == Search {
		lines = c.figures()
	} else {
		lines = c.notes()
	}
	story := c.Story
	if x := c.Counterexample; x != nil && (c.Status() != Passed || c.Name == "" || x.Loss != scenario.NoLoss || c.Story != nil) {
		story = x.Story
		lines = append(lines, "", x.heading()+":")
	} else if story != nil {
		lines = append(lines, "", "The story:")
	}
	if story != nil {
		lines = append(lines, story.Lines...)
	}
	if c.Counterexample != nil && c.Name == "" && !r.Live {
		lines = append(lines, "", "To repeat it: "+r.command(c, false)+"  (--out DIR saves its scenario)")
	}
	for i, x := range c.FlawExamples {
		lines = append(lines, "", c.flawHeading(i)+":")
		lines = append(lines, x.Story.Lines...)
		if cause := kafka.Cause(c.KnownFlaws[i]); cause != "" && !strings.Contains(x.Story.Advice, cause) {
			lines = append(lines, "The flaw's cause: "+cause+".")
		}
	}
	if c.flawed() && c.FlawExamples == nil {
		lines = append(lines, "", "Add --story to be told how each known flaw loses a record, or --fail-on-flaws to fail on them.")
	}
	if len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	return lines
}

func (x *Counterexample) heading() string {
	heading := "The story, with " + english.Count(x.Faults, "fault")
	if x.Unshrunk {
		heading += " (not shrunk, as the search was stopped)"
	}
	return heading
}

func (c *Cell) flawHeading(i int) string {
	return "The known flaw " + c.KnownFlaws[i] + ", with " + english.Count(c.FlawExamples[i].Faults, "fault")
}

func (c *Cell) figures() []string {
	seconds := func(ms int64) time.Duration { return time.Duration(ms/int64(max(c.Runs, 1))) * time.Millisecond }
	lines := []string{
		fmt.Sprintf("runs       %d: %d lost acknowledged records, %d committed ones, %d not linearizable, %d inconclusive",
			c.Runs, c.RunsLosingAcked, c.RunsLosingCommitted, c.RunsNotLinearizable, c.RunsInconclusive),
		fmt.Sprintf("records    %d acknowledged, %d lost, %d duplicated; %d stale reads", c.RecordsAcknowledged, c.RecordsLost, c.Duplicates, c.StaleReads),
		fmt.Sprintf("ack waits  half within %d ms, 99%% within %d ms, longest %d ms (under these faults; no forecast of latency)",
			c.AckLatency.P50Millis, c.AckLatency.P99Millis, c.AckLatency.MaxMillis),
		fmt.Sprintf("faults     %d fired, %d skipped", c.FaultsFired, c.StepsSkipped),
		fmt.Sprintf("each run   %s offline, %s refusing writes, %s under-replicated",
			seconds(c.OfflineMillis), seconds(c.RefusingWritesMillis), seconds(c.UnderReplicatedMillis)),
		fmt.Sprintf("ISR        %d shrinks (%d to one broker), %d expansions", c.ISRShrinks, c.ISRsOfOne, c.ISRExpansions),
	}
	if c.ZoneAlone != nil {
		lines = append(lines, "zone alone "+c.zoneAlone()+" (with no other fault, in "+english.Count(c.ZoneAlone.Runs, "run")+")")
	}
	if n, ok := c.Marks["log-truncated"]; ok {
		lines = append(lines, fmt.Sprintf("logs       %d truncations", n))
	}
	lines = append(lines, tally("elections  ", c.Elections)...)
	lines = append(lines, tally("errors     ", c.Errors)...)
	return append(lines, c.notes()...)
}

// notes lists what the verdict passes over.
func (c *Cell) notes() []string {
	lines := c.Client.lines()
	if c.RunsBeyondClass > 0 {
		lines = append(lines, "apart      in "+english.Count(c.RunsBeyondClass, "run")+" the faults forced an extra unclean stop, which makes an outage")
	}
	for _, reason := range slices.Sorted(maps.Keys(c.Excused)) {
		lines = append(lines, fmt.Sprintf("excused    %d %s", c.Excused[reason], reason))
	}
	if c.Runs == 1 && c.StepsSkipped > 0 && !c.StepsMissed {
		lines = append(lines, "skipped    "+english.Count(c.StepsSkipped, "optional step"))
	}
	for _, warning := range c.Warnings {
		lines = append(lines, "warning    "+warning)
	}
	return lines
}

func tally(title string, counts map[string]int) []string {
	if len(counts) == 0 {
		return []string{title + "none"}
	}
	var lines []string
	for names := range slices.Chunk(slices.Sorted(maps.Keys(counts)), 3) {
		for i, name := range names {
			names[i] = fmt.Sprint(counts[name], " ", name)
		}
		lines, title = append(lines, title+strings.Join(names, ", ")), strings.Repeat(" ", len(title))
	}
	return lines
}
