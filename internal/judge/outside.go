package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cluster/relay"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file judges clients from outside the run. The history is the first witness,
// of what brokers acknowledged. The second is what their library told the application.

func byOutsideClient(op *history.Op) bool {
	return op.Kind == history.Send && op.Value < relay.OwnValues
}

// withOutsideDoubts leaves out the others if they only follow from there being no writes.
func withOutsideDoubts(f *play.Facts, others []string) []string {
	doubts := slices.Clone(f.OutsideClients.Troubles)
	faults, _ := metByOutsideClients(f)
	switch {
	case len(f.OutsideClients.Payloads) == 0:
		return append(doubts, "the program wrote nothing")
	case faults == 0:
		doubts = append(doubts, "no fault began before the program's last write; have it write for longer")
	}
	return append(doubts, others...)
}

// metByOutsideClients counts what happened before their last write. A slow link or disk alone tests nothing.
func metByOutsideClients(f *play.Facts) (faults, leaderChanges int) {
	var lastWrite time.Duration
	lastWriteTo := map[history.Partition]time.Duration{}
	for i := range f.History.Ops {
		if op := &f.History.Ops[i]; byOutsideClient(op) {
			lastWrite, lastWriteTo[op.Partition] = op.Call, op.Call
		}
	}
	for i := range f.Faults {
		if fault := &f.Faults[i]; fault.From < lastWrite && fault.Do != scenario.Slow && fault.Do != scenario.SlowDisk {
			faults++
		}
	}
	leaders := map[history.Partition]history.BrokerID{}
	for i := range f.Changes {
		if change := &f.Changes[i]; change.At < lastWriteTo[change.Partition] && change.Leader != 0 {
			if last := leaders[change.Partition]; last != 0 && last != change.Leader {
				leaderChanges++
			}
			leaders[change.Partition] = change.Leader
		}
	}
	return faults, leaderChanges
}

// hearLibrary adds what the wire showed of the client, and holds its claims against the final reads.
func hearLibrary(f *play.Facts, run *results.Run) {
	g := f.OutsideClients
	run.Client = &results.Client{IDs: g.ClientIDs, Acks: g.Acks, Idempotent: g.Idempotent, Codecs: g.Codecs, Sent: len(g.Payloads), Lost: run.Report.Lost}
	for i := range f.History.Ops {
		if op := &f.History.Ops[i]; byOutsideClient(op) && op.Outcome == history.OK {
			run.Client.Acknowledged++
		}
	}
	run.Client.Faults, run.Client.LeaderChanges = metByOutsideClients(f)
	if len(g.Claims) == 0 {
		return
	}
	log, whole := finalLog(f)
	if !whole {
		return
	}
	h := hearing{Facts: f, log: log, firsts: map[*int]string{}}
	h.weigh()
	run.Client.Told = &h.Told
	complain := func(count *int, what string) {
		if *count > 0 {
			run.Unmet = append(run.Unmet, fmt.Sprintf(what+", such as %.40q", english.Count(*count, "record"), h.firsts[count]))
		}
	}
	complain(&h.Early, "the library reported success for %s before any broker had")
	if h.Lost > run.Report.Lost { // Otherwise it only passed on what the brokers said.
		complain(&h.Lost, "the library reported success for %s that the log lacks")
	}
	if run.Report.Lost == 0 { // A loss moves offsets, and lets a retry in twice.
		complain(&h.Misplaced, "the library gave a wrong offset for %s")
		if f.Scenario.Settings.Idempotence {
			complain(&h.Duplicated, "with idempotence on, the log has a second copy of %s")
			complain(&h.Reordered, "with idempotence on, the log has %s out of order")
		}
	}
	if len(run.Unmet) > 0 {
		run.Verdict = checker.Invalid
	}
}

// place is where a copy of a record is stored.
type place struct {
	partition history.Partition
	offset    history.Offset
}

// finalLog says where each payload is, by each partition's last final read. The checker has compared that with the others.
func finalLog(f *play.Facts) (log map[relay.Payload][]place, whole bool) {
	log, read := map[relay.Payload][]place{}, map[history.Partition]bool{}
	for _, op := range slices.Backward(f.History.Ops) {
		if op.Kind != history.FinalRead || op.Outcome != history.OK || read[op.Partition] {
			continue
		}
		read[op.Partition] = true
		for _, r := range op.Records {
			if r.Value >= 1 && int(r.Value) <= len(f.OutsideClients.Payloads) {
				payload := f.OutsideClients.Payloads[r.Value-1]
				log[payload] = append(log[payload], place{op.Partition, r.Offset})
			}
		}
	}
	return log, len(read) == f.Scenario.Settings.PartitionCount()
}

type hearing struct {
	*play.Facts
	results.Told
	log map[relay.Payload][]place
	// firsts has an example for each count.
	firsts map[*int]string
}

func (h *hearing) count(count *int, claim *relay.Claim) {
	if *count++; *count == 1 {
		h.firsts[count] = claim.Text
	}
}

// weigh gives each success one copy of its payload, and then each failure. Copies that are left over are duplicates.
func (h *hearing) weigh() {
	claims, taken := h.OutsideClients.Claims, map[relay.Payload]int{}
	waits := !slices.Contains(h.OutsideClients.Acks, history.AcksNone)
	deletes := slices.ContainsFunc(h.History.Ops, func(op history.Op) bool { return op.Kind == history.Delete })
	holds := map[place]relay.Payload{}
	for payload, places := range h.log {
		for _, at := range places {
			holds[at] = payload
		}
	}
	for i := range claims {
		claim := &claims[i]
		if !claim.Succeeded {
			continue
		}
		if h.Succeeded++; claim.Early && waits {
			h.count(&h.Early, claim)
		}
		switch taken[claim.Payload]++; {
		case taken[claim.Payload] > len(h.log[claim.Payload]):
			if !deletes || claim.Early { // What brokers acknowledged and then deleted is the first witness's to judge.
				h.count(&h.Lost, claim)
			}
		case claim.Partition >= 0 && claim.Offset >= 0 && holds[place{claim.Partition, claim.Offset}] != claim.Payload:
			h.count(&h.Misplaced, claim)
		}
	}
	for i := range claims {
		if claim := &claims[i]; !claim.Succeeded {
			h.Failed++
			if taken[claim.Payload]++; taken[claim.Payload] <= len(h.log[claim.Payload]) {
				h.FailedYetStored++
			}
		}
	}
	for i := range claims {
		if claim := &claims[i]; taken[claim.Payload] < len(h.log[claim.Payload]) {
			h.count(&h.Duplicated, claim)
			taken[claim.Payload] = len(h.log[claim.Payload])
		}
	}
	h.weighOrder()
}

// weighOrder counts the successes that are stored before one with a lower number.
func (h *hearing) weighOrder() {
	type numbered struct {
		n     int64
		claim *relay.Claim
	}
	var sent []numbered
	seen := map[relay.Payload]bool{}
	for i := range h.OutsideClients.Claims {
		claim := &h.OutsideClients.Claims[i]
		n, err := strconv.ParseInt(claim.Text, 10, 64)
		if err != nil || seen[claim.Payload] {
			return // Nothing gives the order of sending.
		}
		if seen[claim.Payload] = true; claim.Succeeded && len(h.log[claim.Payload]) > 0 {
			sent = append(sent, numbered{n, claim})
		}
	}
	slices.SortFunc(sent, func(a, b numbered) int { return cmp.Compare(a.n, b.n) })
	furthest := map[history.Partition]history.Offset{}
	for _, s := range sent {
		at := h.log[s.claim.Payload][0]
		if at.offset < furthest[at.partition] {
			h.count(&h.Reordered, s.claim)
		}
		furthest[at.partition] = max(furthest[at.partition], at.offset)
	}
}
