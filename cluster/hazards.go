package cluster

import (
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// Hazards is the faults that a system asks for, besides those that every system
// gets. A search draws them in every fault class. The first five need a sim.File.
type Hazards struct {
	// CrashPoints has a search kill a server, or cut its power, just after any one write.
	CrashPoints bool
	// TornWrites lets a power loss keep any of the unsynced writes, each whole or in part.
	TornWrites bool
	// FlippedBits lets stored bits change. In one run of a search, only a minority
	// of the replicas is hit by them or by a wipe, so that a majority stays sound.
	FlippedBits bool
	// FailingIO makes writes and syncs fail for a while.
	FailingIO bool
	// FullDisk keeps files from growing for a while.
	FullDisk bool
	// Drift is the most that a server's clock runs fast or slow.
	Drift scenario.Rate
	// Jump is the most that a server's clock is set forward or back. Timers do not notice.
	Jump time.Duration
	// Datagrams has servers talk without connections, so that single messages can
	// be dropped, duplicated and reordered.
	Datagrams bool
	// Actions names the system's own, such as "snapshot", for the nemesis to ask of any server.
	Actions []string
}

// The marks of a system that has files. A step that waits for one can crash its subject just there.
const (
	MarkWrite    = "file-write"    // after each write or truncation
	MarkTruncate = "file-truncate" // after each truncation
)

// Faults lists the actions that the hazards add.
func (h *Hazards) Faults() []scenario.Action {
	var faults []scenario.Action
	add := func(asked bool, actions ...scenario.Action) {
		if asked {
			faults = append(faults, actions...)
		}
	}
	add(h.FlippedBits, scenario.FlipBit)
	add(h.FailingIO, scenario.FailWrites, scenario.FailSyncs)
	add(h.FullDisk, scenario.NoSpace)
	add(h.Drift > 0, scenario.Drift)
	add(h.Jump > 0, scenario.Jump)
	add(h.Datagrams, scenario.Drop, scenario.Duplicate, scenario.Reorder)
	add(len(h.Actions) > 0, scenario.Act)
	return faults
}
