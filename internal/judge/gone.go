package judge

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/workloads"
)

// Gone lists the acknowledged sends that the cluster no longer has, whether lost or
// deleted as asked, and those of them that the backup holds.
func Gone(f *play.Facts) (gone, backedUp []*history.Op) {
	finals, kept := map[history.Partition]int{}, map[history.Value]int{}
	copied := map[history.Value]bool{}
	for i := range f.History.Ops {
		switch op := &f.History.Ops[i]; {
		case op.Outcome != history.OK:
		case op.Kind == history.FinalRead || op.Kind == history.Delete && op.Offset == history.WholeLog:
			finals[op.Partition]++
			for _, r := range op.Records {
				if kept[r.Value] == finals[op.Partition]-1 {
					kept[r.Value]++
				}
			}
		case op.Kind == history.Poll && f.Scenario.Backup > 0 && op.Client == workloads.BackupClient(f.Scenario):
			for _, r := range op.Records {
				copied[r.Value] = true
			}
		}
	}
	for i := range f.History.Ops {
		if op := &f.History.Ops[i]; op.Kind == history.Send && op.Outcome == history.OK && kept[op.Value] < finals[op.Partition] {
			if gone = append(gone, op); copied[op.Value] {
				backedUp = append(backedUp, op)
			}
		}
	}
	return gone, backedUp
}

// unmetByDeletion holds a run to the records that it expects to be deleted, and to be in the backup.
func unmetByDeletion(f *play.Facts, run *results.Run) []string {
	want := &f.Scenario.Expect
	if want.Deleted == nil && want.BackedUp == nil {
		return nil
	}
	names := func(ops []*history.Op) []string {
		names := []string{}
		for _, op := range ops {
			if name := f.RecordName(op.Value); name[0] != '#' { // The workload's records have no names to expect.
				names = append(names, name)
			}
		}
		return names
	}
	gone, backedUp := Gone(f)
	deleted := slices.DeleteFunc(gone, func(op *history.Op) bool { return reportedLost(run, op.Value) })
	var texts []string
	compare := func(what string, want, got []string) {
		if want != nil && !slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))) {
			texts = append(texts, fmt.Sprintf("%v to be %s, got %v", want, what, got))
		}
	}
	compare("deleted", want.Deleted, names(deleted))
	compare("gone, and in the backup", want.BackedUp, names(backedUp))
	return texts
}
