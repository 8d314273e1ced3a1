package model

import "github.com/ackcheck/ackcheck/scenario"

// rules is a set of the safety rules that Kafka gained over the years. Each has
// one guard in the protocol, and a known bug is Kafka with that rule off.
type rules uint32

const (
	truncateByEpoch        rules = 1 << iota // KIP-101
	divergenceNamesEpoch                     // KIP-279
	recordEpochStart                         // KAFKA-7415
	fenceFollowerFetch                       // KIP-320
	reconcileEveryEpoch                      // KAFKA-7164
	ignoreDivergingFetch                     // KAFKA-13141
	joinAtEpochStart                         // KAFKA-7128
	withholdLatestOffset                     // KIP-207
	waitForMaximalISR                        // KIP-497
	compareAndSetISR                         // KAFKA-428
	refuseFencedMember                       // KIP-841
	refuseStaleBrokerEpoch                   // KIP-903
	freezeUnderMinISR                        // KAFKA-15583
	recheckMinISR                            // KAFKA-1555
	checkSequences                           // KIP-98
	checkEveryFetch                          // KAFKA-10487: logs are compared on every fetch
	neverFallBackToHW                        // an epoch that the leader cannot place costs no records
	renumberOnlyAfterGap                     // the Java producer's patience with OUT_OF_ORDER

	// Kafka 4.4 lacks the rest.
	checkFirstSequence     // KAFKA-15591
	ignoreEqualEpoch       // a partition record is applied once
	forgetAfterMissedEpoch // a leader that missed an epoch distrusts its followers' offsets

	// The table judges settings, so it takes ignoreEqualEpoch from the protocol's
	// specification. Kafka's own behaviour is the bug equal-epoch-reapplied.
	standardRules = (checkFirstSequence - 1) | ignoreEqualEpoch
	// flawFixes are the missing rules whose absence can lose a committed record.
	flawFixes = ignoreEqualEpoch | forgetAfterMissedEpoch
)

func (r rules) has(rule rules) bool { return r&rule != 0 }

func rulesFor(s *scenario.Settings) rules {
	bug := findBug(s.Bug)
	if bug == nil {
		return standardRules
	}
	on := standardRules
	if !flawFixes.has(bug.rule) {
		on |= flawFixes // What the hunt for one bug finds must not be another.
	}
	if s.BugFixed {
		return on&^bug.masks | bug.rule
	}
	return on &^ bug.masks &^ bug.rule
}
