// Package raftlog is a replicated log on go.etcd.io/raft/v3, run by ackcheck's
// simulator. It restarts from its disk, and keeps its whole log: no snapshots.
package raftlog

import (
	"encoding/binary"
	"io"
	"log"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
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
		Records:      storedRecords,
		Describe:     func(m Message) string { return raft.DescribeMessage(m, nil) },
	}
}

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
	// storage is raft's view of what log and state hold on disk.
	storage *raft.MemoryStorage
	log     *sim.Log[*raftpb.Entry]
	state   sim.Cell[*raftpb.HardState]

	leading   bool
	committed []history.Record
	waiting   []*sim.Call

	rejected   uint64
	quietUntil time.Duration
}

func start(env *sim.Env[Message], mistake Mistake) *server {
	s := &server{
		env: env, mistake: mistake, storage: raft.NewMemoryStorage(),
		log:   sim.OpenLog[*raftpb.Entry](env.Disk(), "log"),
		state: sim.OpenCell[*raftpb.HardState](env.Disk(), "state"),
	}
	// A kill can leave writes in the page cache, and raft takes all that it is given for durable.
	s.sync()
	members := &raftpb.ConfState{}
	for id := range uint64(env.Servers()) {
		members.Voters = append(members.Voters, id+1)
	}
	must(s.storage.ApplySnapshot(&raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{ConfState: members}}))
	must(s.storage.Append(s.log.Entries()))
	if state := s.state.Get(); state != nil {
		must(s.storage.SetHardState(state))
	}
	var err error
	s.node, err = raft.NewRawNode(&raft.Config{
		ID: uint64(env.ID()), Storage: s.storage, ElectionTick: electionTicks, HeartbeatTick: 1,
		MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 64, CheckQuorum: true, PreVote: true,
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
		s.env.SetTimer(tickTimer, tickInterval)
	case ev.Kind == sim.Fired && ev.Timer == electionTimer:
		if !s.leading {
			must(s.node.ForgetLeader())
			must(s.node.Campaign())
		}
		s.postponeElection()
	case ev.Kind == sim.Disconnected:
		s.node.ReportUnreachable(uint64(ev.From))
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
		from, _ := slices.BinarySearchFunc(s.committed, ev.Call.From, func(r history.Record, o history.Offset) int { return int(r.Offset - o) })
		ev.Call.Return(s.committed[from:])
	}
	for s.node.HasReady() {
		s.handle(s.node.Ready())
	}
}

// handle does what raft asks for, in the order that keeps it safe: store, sync, send, apply.
func (s *server) handle(ready raft.Ready) {
	s.store(ready)
	if s.mistake != SendBeforeSync {
		s.sync()
	}
	for _, m := range ready.Messages {
		s.send(m)
	}
	if s.mistake == SendBeforeSync {
		s.sync()
	}
	if s.mistake == AckBeforeCommit {
		for _, r := range records(nil, ready.Entries) {
			s.acknowledge(r)
		}
	}
	for _, r := range records(nil, ready.CommittedEntries) {
		s.committed = append(s.committed, r)
		if s.acknowledge(r); s.leading {
			s.env.ReportCommit(0, r)
		}
	}
	if ready.SoftState != nil {
		s.changeRole(ready.RaftState == raft.StateLeader)
	}
	s.node.Advance(ready)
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
	// The commit index is left out: it is learnt again, and could outlive the entries that it covers.
	if now, was := ready.HardState, s.state.Get(); !raft.IsEmptyHardState(now) && s.mistake != ForgetVote &&
		(now.GetTerm() != was.GetTerm() || now.GetVote() != was.GetVote()) {
		s.state.Set(&raftpb.HardState{Term: new(now.GetTerm()), Vote: new(now.GetVote())})
		s.state.Sync() // No entry may reach the disk before its term.
	}
	if len(ready.Entries) > 0 {
		s.log.Truncate(int(ready.Entries[0].GetIndex()) - 1)
		s.log.Append(ready.Entries...)
		must(s.storage.Append(ready.Entries))
	}
}

func (s *server) sync() {
	s.state.Sync()
	s.log.Sync()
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

// records appends the entries that hold a record. A new leader's empty one leaves a gap in the offsets.
func records(buf []history.Record, entries []*raftpb.Entry) []history.Record {
	for _, e := range entries {
		if len(e.GetData()) > 0 {
			buf = append(buf, history.Record{Offset: history.Offset(e.GetIndex() - 1), Value: history.Value(binary.BigEndian.Uint64(e.GetData()))})
		}
	}
	return buf
}

func storedRecords(buf []history.Record, disk *sim.Disk, _ history.Partition, from history.Offset) []history.Record {
	entries := sim.OpenLog[*raftpb.Entry](disk, "log").Entries()
	return records(buf, entries[min(int(from), len(entries)):])
}

// must panics, which the simulator reports as a finding.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
