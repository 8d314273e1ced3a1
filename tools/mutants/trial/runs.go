//go:build unix

package main

import (
	"strings"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
)

// violation names the worst that an invalid run shows.
func violation(run *results.Run) (kind outcome.Kind, detail string) {
	if run.Crash != "" {
		reason, _, _ := strings.Cut(run.Crash, "\n") // The stack follows.
		return outcome.Crash, reason
	}
	kind = outcome.NoRecovery
	for _, anomaly := range run.Violations {
		switch anomaly.Kind {
		case checker.LostWrite, checker.VanishedRead:
			return outcome.LostRecord, string(anomaly.Kind)
		case checker.NoRecovery:
		default:
			kind, detail = outcome.BrokenPromise, string(anomaly.Kind)
		}
	}
	return kind, detail
}

func digest(h *history.History) uint64 {
	var sum uint64
	add := func(values ...int64) {
		for _, v := range values {
			sum = (sum ^ uint64(v)) * 0x9e3779b97f4a7c15
			sum ^= sum >> 32
		}
	}
	for i := range h.Ops {
		op := &h.Ops[i]
		add(int64(op.Kind), int64(op.Outcome), int64(op.Client), int64(op.Partition), int64(op.Broker), int64(op.Epoch))
		add(int64(op.Call), int64(op.Return), int64(op.Value), int64(op.Offset))
		for _, record := range op.Records {
			add(int64(record.Offset), int64(record.Value))
		}
		for _, letter := range op.Note {
			add(int64(letter))
		}
	}
	return sum
}
