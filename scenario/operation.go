package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka"
)

// An operator's commands, besides Set and Elect.
const (
	Reassign           Action = "reassign"            // move the partition to Replicas, or give a move under way a new target
	CancelReassignment Action = "cancel-reassignment" // go back to the replicas from before
	Roll               Action = "roll"                // restart every broker in turn
	DeleteRecords      Action = "delete-records"      // up to and including Record, or else up to the high watermark
	DeleteTopic        Action = "delete-topic"
)

// The faults of a broker's log directories. Each hits the one that holds the step's partition.
const (
	FailDisk Action = "fail-disk" // its cure is a clean restart, with the directory replaced or dropped
	DropDisk Action = "drop-disk" // a clean stop, after which log.dirs no longer has it
	FillDisk Action = "fill-disk" // every write fails, so the broker halts; its cure frees space and starts it again
)

// IsCommand reports whether the action is something that an operator asks of Kafka, which Kafka may refuse.
func (a Action) IsCommand() bool {
	return a == Set || a == Elect || a == Reassign || a == CancelReassignment || a == DeleteRecords || a == DeleteTopic
}

// IsOperation reports whether only a back end with cluster.Traits.Operations can do the action.
func (a Action) IsOperation() bool {
	switch a {
	case Reassign, CancelReassignment, Roll, DeleteRecords, DeleteTopic, FailDisk, DropDisk, FillDisk:
		return true
	default:
		return false
	}
}

// ReplicaList is the target of a reassignment, preferred leader first. Unused places hold 0.
type ReplicaList [MaxRF]history.BrokerID

// IDs returns the brokers in the list.
func (l ReplicaList) IDs() []history.BrokerID {
	return slices.DeleteFunc(l[:], func(b history.BrokerID) bool { return b == 0 })
}

const (
	maxLogDirs  = 8
	maxThrottle = 1 << 30
)

func (s *Settings) checkLogDirs() error {
	switch {
	case s.LogDirs < 0 || s.LogDirs > maxLogDirs:
		return fmt.Errorf("the number of log directories must be from 1 to %d, not %d", maxLogDirs, s.LogDirs)
	case s.LogDirs > 1 && !s.has(kafka.DirectoryIDs):
		return fmt.Errorf("KRaft takes several log directories only from Kafka %s on", kafka.Since(kafka.DirectoryIDs))
	}
	return nil
}

func (s *Step) checkOperation(settings *Settings) error {
	switch {
	case (s.Do == FailDisk || s.Do == DropDisk) && settings.LogDirs < 2:
		return fmt.Errorf(`%s needs "log-dirs" of at least 2; with one directory, wipe is the dead disk`, s.Do)
	case (s.Do == FailDisk || s.Do == DropDisk || s.Do == FillDisk) && !settings.Combined && settings.holdsController(s.Target) && s.Target.Role.Zone() == "":
		return fmt.Errorf("%s is for brokers, and not for a controller", s.Do)
	case s.ClusterWide && !s.Setting.IsMinISR():
		return errors.New("only min.insync.replicas can be set for the whole cluster")
	case s.Throttle < 0 || s.Throttle > maxThrottle:
		return fmt.Errorf("throttle must be from 1 to %d bytes a second, not %d", maxThrottle, s.Throttle)
	case s.Do != Reassign:
		return nil
	}
	replicas := s.Replicas.IDs()
	if len(replicas) == 0 || slices.Min(replicas) < 1 || slices.Max(replicas) > MaxBrokers || !slices.Equal(replicas, s.Replicas[:len(replicas)]) {
		return errors.New("reassign needs the new replicas, as in [1, 2, 4]")
	}
	if err := checkReplicas(replicas, settings.BrokerCount()); err != nil && s.Expect.Error == "" {
		return fmt.Errorf("%w, so Kafka would refuse this as INVALID_REPLICA_ASSIGNMENT", err)
	}
	return nil
}
