package checker

import "github.com/ackcheck/ackcheck/history"

// Method chooses how linearizability is checked.
type Method string

// The two implementations of the linearizability check.
const (
	Sweep     Method = "sweep"
	Porcupine Method = "porcupine"
)

// Options tunes a check. The zero Options is the default.
type Options struct {
	// Linearizability is Sweep when empty.
	Linearizability Method
	// StrictReads makes a stale read an anomaly.
	StrictReads bool
	// StrictTransactions makes anomalies of G0, and of a G1c that needs the order of writes.
	StrictTransactions bool
	// Allow lists kinds of anomaly to count in Report.Tolerated and not hold against the history.
	Allow []Kind
	// ListAll puts every anomaly in Report.Anomalies, and not only the first few of each kind.
	ListAll bool
}

// Checker checks one history after another, and reuses its memory between
// them. The zero Checker is ready. It is not safe for concurrent use.
type Checker struct {
	run       run
	partition partition
}

// Check reports the anomalies in a history.
func Check(h *history.History, o Options) Report { return new(Checker).Check(h, o) }

// Check reports the anomalies in a history. The report shares no memory with the Checker.
func (c *Checker) Check(h *history.History, o Options) Report {
	r, p := &c.run, &c.partition
	r.start(h, o)
	for _, g := range r.groups {
		p.load(r, g)
		p.checkLosses()
		p.checkPlacements()
		p.checkSendOrder()
		p.checkPollOrder()
		p.checkLatestOffsets()
		p.checkStaleReads()
		p.checkLinearizable()
		p.checkRecovery()
		p.checkDeletions()
		p.linkTransactions()
	}
	r.checkCycles()
	return r.finish()
}
