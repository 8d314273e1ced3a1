package raftlog

import (
	"encoding/json"
	"slices"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
)

// batch is one atomic write to the write-ahead log. The commit index goes with the
// entries, since raft relies on it to keep two changes of membership apart.
type batch struct {
	// snapshot, if there is one, takes the place of all earlier entries.
	snapshot *raftpb.Snapshot
	entries  []*raftpb.Entry
	state    *raftpb.HardState
}

func openWAL(disk *sim.Disk) *sim.Log[batch] { return sim.OpenLog[batch](disk, "wal") }

func (b *batch) loadInto(storage *raft.MemoryStorage) {
	if b.snapshot != nil {
		must(storage.ApplySnapshot(b.snapshot))
	}
	must(storage.Append(b.entries))
	if b.state != nil {
		must(storage.SetHardState(b.state))
	}
}

// encode makes the data of a snapshot, which is every committed record.
func encode(records []history.Record) []byte {
	data, err := json.Marshal(records)
	must(err)
	return data
}

func decode(snapshot *raftpb.Snapshot) (records []history.Record) {
	if data := snapshot.GetData(); len(data) > 0 {
		must(json.Unmarshal(data, &records))
	}
	return records
}

func since(records []history.Record, from history.Offset) int {
	i, _ := slices.BinarySearchFunc(records, from, func(r history.Record, o history.Offset) int { return int(r.Offset - o) })
	return i
}

func storedRecords(buf []history.Record, disk *sim.Disk, _ history.Partition, from history.Offset) []history.Record {
	var all []history.Record
	for _, b := range openWAL(disk).Entries() {
		if b.snapshot != nil {
			all = decode(b.snapshot)
		}
		if len(b.entries) > 0 {
			all = records(all[:since(all, offsetOf(b.entries[0]))], b.entries)
		}
	}
	return append(buf, all[since(all, from):]...)
}
