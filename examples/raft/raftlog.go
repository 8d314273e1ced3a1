// Package raftlog is a replicated log on go.etcd.io/raft/v3, run by ackcheck's
// simulator. It restarts from its disk, takes snapshots, and changes its members.
package raftlog

import (
	"encoding/binary"
	"io"
	"log"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// Mistake is a way to misuse the raft library, planted to show that the tests find it.
type Mistake int

// The mistakes.
const (
	NoMistake       Mistake = iota
	AckBeforeCommit         // acknowledge a record once the leader has stored it
	SendBeforeSync          // send a Ready's messages before its entries are durable
	ForgetVote              // keep the term and the vote only in memory
)

// Message is what the servers send each other.
type Message = *raftpb.Message

// System describes the log to the simulator. It has one partition.
func System(mistake Mistake) sim.System[Message] {
	return sim.System[Message]{
		Name:         "raft log",
		Server:       func(env *sim.Env[Message]) sim.Node[Message] { return start(env, mistake) },
		MovesLeaders: true,
		Hazards:      cluster.Hazards{Actions: []string{snapshot, leave, demote}},
		Marks:        []string{markMembers, markInstalled},
		Records:      storedRecords,
		Describe:     func(m Message) string { return raft.DescribeMessage(m, nil) },
	}
}

// The rare branches that faults are aimed at.
const (
	markMembers   = "members-changed"
	markInstalled = "snapshot-installed"
)

const (
	tickTimer sim.TimerID = iota
	electionTimer

	tickInterval  = 500 * time.Millisecond
	electionTicks = 4
)

type server struct {
	env     *sim.Env[Message]
	mistake Mistake
	node    *raft.RawNode
	// storage is raft's view of what wal holds on disk.
	storage *raft.MemoryStorage
	wal     *sim.Log[batch]

	// The state machine, as of the index applied.
	applied   uint64
	members   *raftpb.ConfState
	committed []history.Record

	leading bool
	ticks   int
	waiting []*sim.Call

	rejected   uint64
	quietUntil time.Duration
}

func start(env *sim.Env[Message], mistake Mistake) *server {
	s := &server{env: env, mistake: mistake, storage: raft.NewMemoryStorage(), wal: openWAL(env.Disk())}
	// A kill can leave writes in the page cache, and raft takes all that it is given for durable.
	s.wal.Sync()
	members := &raftpb.ConfState{}
	for id := range uint64(env.Servers()) {
		members.Voters = append(members.Voters, id+1)
	}
	must(s.storage.ApplySnapshot(&raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{ConfState: members}}))
	for _, b := range s.wal.Entries() {
		b.loadInto(s.storage)
	}
	latest, err := s.storage.Snapshot()
	must(err)
	s.restore(latest)
	s.node, err = raft.NewRawNode(&raft.Config{
		ID: uint64(env.ID()), Storage: s.storage, ElectionTick: electionTicks, HeartbeatTick: 1,
		MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 64, CheckQuorum: true, PreVote: true, StepDownOnRemoval: true,
		Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	must(err)
	s.postponeElection()
	return s
}

// postponeElection stands in for raft's own election timeout, which comes from
// crypto/rand and would make runs unrepeatable. So only leaders are ticked.
func (s *server) postponeElection() {
	const least = electionTicks * tickInterval
	s.env.SetTimer(electionTimer, least+least*time.Duration(s.env.Rand(1000))/1000)
}

func (s *server) Step(ev *sim.Event[Message]) {
	switch {
	case ev.Kind == sim.Received:
		_ = s.node.Step(ev.Message) // Raft refuses only messages that are safe to drop.
		if status := s.node.BasicStatus(); status.Lead == ev.Message.GetFrom() && status.GetTerm() == ev.Message.GetTerm() {
			s.postponeElection()
		}
	case ev.Kind == sim.Fired && ev.Timer == tickTimer && s.leading:
		s.node.Tick()
		if s.ticks++; s.ticks%readmitTicks == 0 {
			s.readmit()
		}
		s.env.SetTimer(tickTimer, tickInterval)
	case ev.Kind == sim.Fired && ev.Timer == electionTimer:
		if !s.leading {
			must(s.node.ForgetLeader())
			must(s.node.Campaign())
		}
		s.postponeElection()
	case ev.Kind == sim.Disconnected:
		s.node.ReportUnreachable(uint64(ev.From))
	case ev.Kind == sim.Command && ev.Action.Do == scenario.Act:
		s.act(ev.Action.Name)
	case ev.Kind == sim.Command:
		s.node.TransferLeader(uint64(s.env.ID()))
	case (ev.Kind == sim.Append || ev.Kind == sim.Read) && !s.leading:
		ev.Call.Redirect(sim.NodeID(s.node.BasicStatus().Lead))
	case ev.Kind == sim.Append:
		if s.node.Propose(binary.BigEndian.AppendUint64(nil, uint64(ev.Call.Value))) != nil {
			ev.Call.Refuse()
		} else {
			s.waiting = append(s.waiting, ev.Call)
		}
	case ev.Kind == sim.Read:
		ev.Call.Return(s.committed[since(s.committed, ev.Call.From):])
	}
	for s.node.HasReady() {
		s.handle(s.node.Ready())
	}
}

// handle does what raft asks for, in the order that keeps it safe: store, sync, send, apply.
func (s *server) handle(ready raft.Ready) {
	s.store(ready)
	mustSync := ready.MustSync || !raft.IsEmptySnap(ready.Snapshot)
	if mustSync && s.mistake != SendBeforeSync {
		s.wal.Sync()
	}
	for _, m := range ready.Messages {
		s.send(m)
	}
	if mustSync && s.mistake == SendBeforeSync {
		s.wal.Sync()
	}
	if s.mistake == AckBeforeCommit {
		for _, r := range records(nil, ready.Entries) {
			s.acknowledge(r)
		}
	}
	if !raft.IsEmptySnap(ready.Snapshot) {
		s.restore(ready.Snapshot)
		s.env.Mark(markInstalled, 0, history.BrokerID(s.env.ID()))
	}
	for _, e := range ready.CommittedEntries {
		s.apply(e)
	}
	if ready.SoftState != nil {
		s.changeRole(ready.RaftState == raft.StateLeader)
	}
	s.node.Advance(ready)
	for _, m := range ready.Messages {
		if m.GetType() == raftpb.MsgSnap { // If it is lost after all, the follower rejects what comes next.
			s.node.ReportSnapshot(m.GetTo(), raft.SnapshotFinish)
		}
	}
}

// send drops a rejection that only repeats the last. Raft answers each one at once,
// so a follower that has lost entries would otherwise start a storm.
func (s *server) send(m Message) {
	if m.GetType() == raftpb.MsgAppResp && m.GetReject() {
		if m.GetIndex() == s.rejected && s.env.Now() < s.quietUntil {
			return
		}
		s.rejected, s.quietUntil = m.GetIndex(), s.env.Now()+tickInterval
	}
	s.env.Send(sim.NodeID(m.GetTo()), m)
}

func (s *server) store(ready raft.Ready) {
	b := batch{entries: ready.Entries}
	if !raft.IsEmptySnap(ready.Snapshot) {
		b.snapshot = ready.Snapshot
	}
	if !raft.IsEmptyHardState(ready.HardState) && s.mistake != ForgetVote {
		b.state = ready.HardState
	}
	if b.snapshot != nil || b.state != nil || len(b.entries) > 0 {
		s.wal.Append(b)
		b.loadInto(s.storage)
	}
}

func (s *server) restore(snapshot *raftpb.Snapshot) {
	s.applied, s.members, s.committed = snapshot.GetMetadata().GetIndex(), snapshot.GetMetadata().GetConfState(), decode(snapshot)
}

func (s *server) apply(e *raftpb.Entry) {
	s.applied = e.GetIndex()
	if e.GetType() == raftpb.EntryConfChange {
		change := &raftpb.ConfChange{}
		must(proto.Unmarshal(e.GetData(), change))
		s.applyChange(change)
	}
	for _, r := range records(nil, []*raftpb.Entry{e}) {
		s.committed = append(s.committed, r)
		if s.acknowledge(r); s.leading {
			s.env.ReportCommit(0, r)
		}
	}
}

func (s *server) acknowledge(r history.Record) {
	if i := slices.IndexFunc(s.waiting, func(c *sim.Call) bool { return c.Value == r.Value }); i >= 0 {
		s.waiting[i].Acknowledge(r.Offset)
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
}

func (s *server) changeRole(leading bool) {
	if s.leading = leading; leading {
		s.env.ReportLeader(0, history.LeaderEpoch(s.node.BasicStatus().GetTerm()))
		s.env.SetTimer(tickTimer, tickInterval)
		return
	}
	for _, call := range s.waiting {
		call.Abandon() // The next leader may still commit it.
	}
	s.waiting = nil
}

// records appends the entries that hold a record. The others leave gaps in the offsets.
func records(buf []history.Record, entries []*raftpb.Entry) []history.Record {
	for _, e := range entries {
		if e.GetType() == raftpb.EntryNormal && len(e.GetData()) > 0 {
			buf = append(buf, history.Record{Offset: offsetOf(e), Value: history.Value(binary.BigEndian.Uint64(e.GetData()))})
		}
	}
	return buf
}

func offsetOf(e *raftpb.Entry) history.Offset { return history.Offset(e.GetIndex() - 1) }

// must panics, which the simulator reports as a finding.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
