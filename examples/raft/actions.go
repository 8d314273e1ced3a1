package raftlog

import (
	"math"
	"slices"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/ackcheck/ackcheck/history"
)

// The actions that the nemesis may ask of any server at any time.
const (
	snapshot = "snapshot" // and compact the log up to it
	leave    = "leave"
	demote   = "demote" // to a learner, which has no vote
)

// readmitTicks is how often a leader brings one server back, as an operator would, so that every run ends whole.
const readmitTicks = 16

func (s *server) act(name string) {
	switch name {
	case snapshot:
		s.compact()
	case leave:
		s.changeMembers(raftpb.ConfChangeRemoveNode, uint64(s.env.ID()))
	case demote:
		s.changeMembers(raftpb.ConfChangeAddLearnerNode, uint64(s.env.ID()))
	}
}

func (s *server) compact() {
	made, err := s.storage.CreateSnapshot(s.applied, s.members, encode(s.committed))
	if err != nil {
		return // Nothing has been applied since the last.
	}
	must(s.storage.Compact(s.applied))
	b := batch{snapshot: made}
	if last, _ := s.storage.LastIndex(); last > s.applied {
		b.entries, err = s.storage.Entries(s.applied+1, last+1, math.MaxUint64)
		must(err)
	}
	s.wal.Append(b)
	s.env.Logf("snapshot at index %d", s.applied)
}

func (s *server) changeMembers(kind raftpb.ConfChangeType, id uint64) {
	// A follower passes it to the leader, and raft drops it if there is none or another is under way.
	_ = s.node.ProposeConfChange(&raftpb.ConfChange{Type: &kind, NodeId: &id})
}

func (s *server) readmit() {
	for id := uint64(1); id <= uint64(s.env.Servers()); id++ {
		if !slices.Contains(s.members.GetVoters(), id) {
			s.changeMembers(raftpb.ConfChangeAddNode, id)
			return
		}
	}
}

// applyChange refuses to go below two voters. Every server decides so at the same index.
func (s *server) applyChange(change *raftpb.ConfChange) {
	if change.GetType() != raftpb.ConfChangeAddNode && len(s.members.GetVoters()) <= 2 {
		return
	}
	s.members = s.node.ApplyConfChange(change)
	if latest, _ := s.storage.Snapshot(); change.GetType() != raftpb.ConfChangeRemoveNode && !raft.IsEmptySnap(latest) {
		s.compact() // A server refuses a snapshot that does not list it, and could then never catch up.
	}
	s.env.Mark(markMembers, 0, history.BrokerID(change.GetNodeId()))
	s.env.Logf("the voters are %v", s.members.GetVoters())
}
