package scenario

import (
	"fmt"
	"strings"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka"
)

// FaultClass is a budget of faults. Every class holds any number of benign
// faults: pauses, network faults, slow disks, leader moves and clean restarts.
type FaultClass string

// The fault classes, by what each adds to the benign faults.
const (
	Process FaultClass = "process" // any number of kills
	Power   FaultClass = "power"   // one power loss, the run's only unclean stop
	Disk    FaultClass = "disk"    // one wipe, the run's only unclean stop
	Outage  FaultClass = "outage"  // any number of kills and power losses
	Zone    FaultClass = "zone"    // one zone loses power, which makes the run's only unclean stops
)

// FaultClasses lists the classes that any cluster can be put under, in the order of the table's columns.
func FaultClasses() []FaultClass { return []FaultClass{Process, Power, Disk, Outage} }

func allClasses() []FaultClass { return []FaultClass{Process, Power, Disk, Zone, Outage} }

// ParseFaultClass reads the name of a class, in any case.
func ParseFaultClass(s string) (FaultClass, error) {
	for _, c := range allClasses() {
		if strings.EqualFold(strings.TrimSpace(s), string(c)) {
			return c, nil
		}
	}
	return "", fmt.Errorf("the fault class must be process, power, disk, zone or outage, not %q", s)
}

// Allows reports whether the class holds the action at all.
func (c FaultClass) Allows(a Action) bool {
	switch a.row().class {
	case Process:
		return c == Process || c == Outage
	case Power:
		return c == Power || c == Zone || c == Outage
	case Disk:
		return c == Disk
	default:
		return true
	}
}

// Budgeted reports whether the class limits the number of unclean stops.
func (c FaultClass) Budgeted() bool { return c == Power || c == Disk || c == Zone }

// Promise is what a system guarantees under a class of faults. It judges a
// result, and plays no part in producing one.
type Promise struct {
	// Committed records are never lost, and all reads fit one linearizable log.
	Committed bool
	// Acknowledged records are never lost, committed or not.
	Acknowledged bool
	// Idempotent sends are neither duplicated nor reordered.
	Idempotent bool
}

// Promise returns what Kafka guarantees for a partition under a class of faults
// with up to lossy power losses or wipes. It takes unclean election to be obeyed
// in every release, since ZooKeeper mode does so where KRaft does not.
func (s *Settings) Promise(p history.Partition, class FaultClass, lossy int) Promise {
	topic, _ := s.Locate(p)
	config := s.Effective(p)
	if config.FlushMessages == 1 && class != Disk {
		class = Process // With nothing unflushed, a power loss is only a kill.
	}
	outlasts := func(lost int) bool { return s.ELR && !config.Unclean && config.MinISR > max(lost, 1) }
	var committed bool
	switch class {
	case Process:
		committed = !config.Unclean || config.MinISR == topic.RF && (topic.RF == 1 || s.has(kafka.FreezeUnderMinISR))
	case Power:
		committed = outlasts(lossy)
	case Disk: // A combined node's disk holds a vote of the quorum too.
		committed = outlasts(lossy) && s.has(kafka.DirectoryKeepsELR) && !s.Combined
	case Zone:
		committed = outlasts(s.mostInOneZone(p))
	case Outage:
	}
	waits := s.Acks == history.AcksAll || s.Acks == history.AcksLeader && topic.RF == 1
	return Promise{Committed: committed, Acknowledged: committed && waits, Idempotent: committed && s.Idempotent(s.Acks)}
}
