package results

import (
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// Version is that of the JSON form of a Report.
const Version = 1

// Report is the outcome of a search over one or more cells, or of a suite of scenario files.
type Report struct {
	Version int `json:"version"`
	// Command is "matrix", where only a violation fails, or "run".
	Command string `json:"command"`
	// FailOn is the mildest loss that fails a cell without expectations. It is empty for a matrix.
	FailOn scenario.Loss `json:"fail_on,omitempty"`
	// System names what was tested.
	System string `json:"system"`
	Seed   uint64 `json:"seed"`
	// Runs is how many were asked for in each cell.
	Runs int `json:"runs"`
	// StopAtLoss says that a cell which is not promised had fewer, once it had lost committed records.
	StopAtLoss bool `json:"stop_at_loss,omitempty"`
	// Exhaustive is the number of steps up to which every schedule was run, or 0.
	Exhaustive int `json:"exhaustive,omitempty"`
	// StrictReads says that a stale read counted as an anomaly.
	StrictReads bool `json:"strict_reads,omitempty"`
	// Overrides lists the flags that took the place of the scenario files' own settings.
	Overrides []string `json:"overrides,omitempty"`
	// Shard is set if this is only part of a search.
	Shard *Shard `json:"shard,omitempty"`
	// Build identifies the ackcheck that ran a shard, as only shards of one build can be merged.
	Build string `json:"build,omitempty"`
	// Flaws names the known flaws of the system that can break a promise, however rarely a search meets them.
	Flaws []string `json:"flaws,omitempty"`
	// WithFlaws says that the search left those in. Otherwise it had them fixed.
	WithFlaws bool `json:"with_flaws,omitempty"`
	// Live says that the runs were on real brokers, so that they do not repeat exactly.
	Live bool `json:"live,omitempty"`
	// Running says that those were of a cluster which was running already, so that its layout was found and not chosen.
	Running bool `json:"running,omitempty"`
	// Partial says that the search stopped before all its runs: because it was
	// Interrupted, or else because its time was up.
	Partial     bool `json:"partial,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
	Verdict
	Cells []Cell `json:"cells"`
}

// Shard is part Index of Count, counting from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Kind says where a cell's runs came from.
type Kind string

// The kinds of cell.
const (
	Search Kind = "search" // each run has a schedule that was drawn
	Script Kind = "script" // each run has the same steps, under another timing
)

// Cell is one configuration under one class of faults.
type Cell struct {
	Kind Kind `json:"kind"`
	// Name is set for a scenario file.
	Name string `json:"name,omitempty"`

	Acks history.Acks `json:"acks"`
	// MinISR is the configured value, which may be above RF.
	MinISR     int                 `json:"min_isr"`
	Unclean    bool                `json:"unclean"`
	RF         int                 `json:"rf"`
	ELR        bool                `json:"elr"`
	Fsync      bool                `json:"fsync"`
	Faults     scenario.FaultClass `json:"faults"`
	Lossy      int                 `json:"lossy"`
	Partitions int                 `json:"partitions"`
	Brokers    int                 `json:"brokers"`
	// Kafka is the release. Where it is left out, that is 4.4 or no Kafka at all.
	Kafka scenario.Release `json:"kafka,omitempty"`
	// These are as in scenario.Settings, but Zones and Controllers always count them.
	Zones             int   `json:"zones,omitempty"`
	ZoneLatencyMicros int64 `json:"zone_latency_us,omitempty"`
	Controllers       int   `json:"controllers,omitempty"`
	Combined          bool  `json:"combined,omitempty"`
	LogDirs           int   `json:"log_dirs,omitempty"`
	// Operations and BackupMillis are as in scenario.Scenario.
	Operations   bool  `json:"operations,omitempty"`
	BackupMillis int64 `json:"backup_ms,omitempty"`

	Bug      string `json:"bug,omitempty"`
	BugFixed bool   `json:"bug_fixed,omitempty"`
	// Settings lists the other settings that differ from Kafka's defaults, as name=value.
	Settings []string `json:"settings,omitempty"`

	// Promised says that committed records are promised, and PromisedAcked that
	// all acknowledged ones are.
	Promised      bool `json:"promised"`
	PromisedAcked bool `json:"promised_acked"`
	// KnownFlaws names the system's known flaws that lose records under these
	// settings. It is nil where that was not tried, as for a scripted run.
	KnownFlaws []string `json:"known_flaws,omitzero"`
	// FlawExamples shows each of them, in the same order, if stories were asked for.
	FlawExamples []Counterexample `json:"flaw_examples,omitempty"`
	// FailOnFlaws makes the cell fail if there is one.
	FailOnFlaws bool `json:"fail_on_flaws,omitempty"`
	// WritesWithDown is the most replicas that were stopped while a write still
	// succeeded. It is nil where that was not measured.
	WritesWithDown *int `json:"writes_with_down,omitempty"`
	// Linearizable is that of the same settings under process faults, in a table that does not show those.
	Linearizable *bool `json:"linearizable,omitempty"`
	// ZoneAlone is set for a simulated search of the class zone.
	ZoneAlone *ZoneAlone `json:"zone_alone,omitempty"`

	Counts
	// Doubts says why runs were inconclusive: the reasons of the first such run.
	Doubts      []string `json:"doubts,omitempty"`
	DoubtsBlock int      `json:"doubts_block,omitempty"`
	// Client is set by serve.
	Client *Client `json:"client,omitempty"`
	// Warnings names the steps that did not do what they seem to.
	Warnings []string `json:"warnings,omitempty"`
	// Expects says that the scenario file had expectations, and Unmet lists those that failed.
	Expects bool     `json:"expects,omitempty"`
	Unmet   []string `json:"unmet,omitempty"`
	// ExpectsFailure says that they include a loss or an anomaly, and StepsMissed
	// that a required step was skipped.
	ExpectsFailure bool `json:"expects_failure,omitempty"`
	StepsMissed    bool `json:"steps_missed,omitempty"`
	// CutShort says that an interrupt stopped the search before it had all this cell's runs.
	CutShort bool `json:"cut_short,omitempty"`
	// FailOn repeats the report's.
	FailOn scenario.Loss `json:"fail_on,omitempty"`
	// Counterexample shows the cell's worst finding.
	Counterexample *Counterexample `json:"counterexample,omitempty"`
	// Story is that of a scenario file's run without a finding, if it was asked for.
	Story *Story `json:"story,omitempty"`
	Verdict
}

// Counterexample is a run that lost a record or broke a promise.
type Counterexample struct {
	// File is where the scenario is saved, relative to the output folder.
	File   string `json:"file"`
	Faults int    `json:"faults"`
	// Anomaly is the checker's name for the finding, or "crash".
	Anomaly   string        `json:"anomaly"`
	Loss      scenario.Loss `json:"loss"`
	Violation bool          `json:"violation"`
	// Block is the block of runs that it came from.
	Block int `json:"block"`
	// Portable says that real brokers can run it, and Timings under how many of 10 timing seeds it fails.
	Portable bool `json:"portable"`
	Timings  int  `json:"timings"`
	// Unshrunk says that it is as it was drawn, because the search was stopped.
	Unshrunk bool `json:"unshrunk,omitempty"`
	// Scenario is the text of its scenario file.
	Scenario string `json:"scenario"`
	Story    *Story `json:"story"`
}

// Severity ranks findings: a violation, then a committed loss, then a tail loss.
func Severity(violation bool, loss scenario.Loss) int {
	rank := 0
	if violation {
		rank = 4
	}
	switch loss {
	case scenario.CommittedLoss:
		rank += 2
	case scenario.TailLoss:
		rank++
	}
	return rank
}
