package play

import (
	"time"

	"github.com/ackcheck/ackcheck/history"
)

// Diary is a run's happenings in order, for a story. Which record that follows is
// known only once the run has been checked, so a diary notes them all while it can.
type Diary struct {
	Entries []Entry
	// Final indexes the first entry of the final reads, or is 0 if they were not reached.
	Final int
	// Probes is the lowest value of the records that test the cluster after healing, or 0 if it did not get so far.
	Probes history.Value
	// Servers has the one that answered each operation of the history, where the client said so.
	Servers map[int]history.BrokerID
	// Thinned says that the run grew long, and that the diary then followed only Options.Follow.
	Thinned bool

	follow  history.Value
	mayThin bool
	// latest indexes the entries that a thinned diary overwrites, until something that matters comes after them.
	latest map[subject]int
	logs   map[subject][]history.Record
}

// Entry is one happening.
type Entry struct {
	At        time.Duration
	Kind      EntryKind
	Broker    history.BrokerID
	Partition history.Partition
	Index     int
	Log       []history.Record
}

// EveryPartition is the partition of an entry that concerns them all.
const EveryPartition history.Partition = -1

// EntryKind says what an Entry is, and what its Index points into.
type EntryKind uint8

// The kinds of entry.
const (
	Changed    EntryKind = iota // Facts.Changes
	Injected                    // Facts.Faults
	Cured                       // Facts.Faults
	Commanded                   // the scenario's steps
	Refused                     // the scenario's steps
	Skipped                     // the scenario's steps
	Scripted                    // the history: a step's send or read ended
	Sent                        // the history: a workload's send ended
	Committed                   // Index is the offset
	Stored                      // Broker's disk holds Log
	Registered                  // Broker, after an unclean stop
	Succeeded                   // Index is the node of the active controller, or none, as scenario.Nodes
	Forgot                      // the quorum has lost decisions
)

// subject is a broker's log, or with no broker the partition's watermark.
type subject struct {
	partition history.Partition
	broker    history.BrokerID
}

// absorb reports whether a thinned diary can do without a new entry for e.
func (d *Diary) absorb(e *Entry, h *history.History) bool {
	about := subject{e.Partition, e.Broker}
	switch {
	case e.Kind == Sent && h.Ops[e.Index].Value != d.follow:
		return true
	case e.Kind == Committed || e.Kind == Stored && d.onlyGrew(about, e.Log):
		if i, ok := d.latest[about]; ok {
			d.Entries[i] = *e
			return true
		}
		d.latest[about] = len(d.Entries)
	default:
		clear(d.latest)
	}
	return false
}

// onlyGrew reports whether a log has merely gained records that the story does not follow.
func (d *Diary) onlyGrew(about subject, log []history.Record) bool {
	was := d.logs[about]
	d.logs[about] = log
	n := len(was)
	return n > 0 && n <= len(log) && log[n-1] == was[n-1] && !Holds(log[n:], d.follow)
}
