package checker

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/history"
)

// callID numbers the calls of a history whose operations are parts of whole calls.
type callID int32

// callKey is what the parts of one call share.
type callKey struct {
	client       history.ClientID
	call, finish time.Duration
}

func keyOf(op *history.Op) callKey { return callKey{op.Client, op.Call, op.Return} }

// placedUnknown holds for a send that was given an offset, in a call of unknown outcome.
func placedUnknown(op *history.Op) bool {
	return op.Kind == history.Send && op.Outcome == history.Info && op.Offset >= 0
}

// resolveCrashed follows Jepsen in taking a call of unknown outcome to have happened as a whole once a
// poll has returned any of its records. Its sends that were given offsets are then owed like successes
// that never returned, in a copy of the operations. They are still not counted as acknowledged.
func resolveCrashed(ops []history.Op) []history.Op {
	type sent struct {
		partition history.Partition
		value     history.Value
	}
	senders := map[sent]callKey{}
	for i := range ops {
		if op := &ops[i]; op.Kind == history.Send && op.Outcome == history.Info {
			senders[sent{op.Partition, op.Value}] = keyOf(op)
		}
	}
	happened := map[callKey]bool{}
	for i := range ops {
		for j := 0; ops[i].Outcome == history.OK && j < len(ops[i].Records); j++ {
			if key, ok := senders[sent{ops[i].Partition, ops[i].Records[j].Value}]; ok {
				happened[key] = true
			}
		}
	}
	ops = slices.Clone(ops)
	for i := range ops {
		if op := &ops[i]; placedUnknown(op) && happened[keyOf(op)] {
			op.Outcome, op.Return = history.OK, history.Never
		}
	}
	return ops
}

// numberCalls gives each operation its call, and each call its first operation.
func numberCalls(ops []history.Op) (callOf []callID, firsts []opID) {
	callOf = make([]callID, len(ops))
	known := map[callKey]callID{}
	for i := range ops {
		key := keyOf(&ops[i])
		id, ok := known[key]
		if !ok {
			id, firsts = callID(len(firsts)), append(firsts, opID(i))
			known[key] = id
		}
		callOf[i] = id
	}
	return callOf, firsts
}
