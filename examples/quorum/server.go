package quorum

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// Kind says what a Message is.
type Kind string

// The kinds of message.
const (
	probe      Kind = "probe"       // what term have you reached?
	probed     Kind = "probed"      // this one, with a log of Length
	askVote    Kind = "ask-vote"    // my log has LogTerm and Length
	vote       Kind = "vote"        //
	entries    Kind = "entries"     // Entries is the rest of my log, after the first Length
	stored     Kind = "stored"      // my log has LogTerm and Length
	askToLead  Kind = "ask-to-lead" //
	handedOver Kind = "handed-over" // I have given up my lease
)

// Message is what servers send each other. Any of them may be lost, repeated or late.
type Message struct {
	Kind          Kind
	Term, LogTerm history.LeaderEpoch
	Length        int
	Entries       []history.Value
	// Nonce is echoed to a server that has lost data, to show that an answer is from after that.
	Nonce int
	// Sent is the leader's clock, which a follower echoes.
	Sent time.Duration
	// HandedOver says that the last term's leader has given up its lease.
	HandedOver bool
}

type role int

const (
	follower role = iota
	candidate
	leader
	amnesiac // It does not know which terms it has voted in.
)

const (
	tickTimer sim.TimerID = iota
	electionTimer

	tickInterval = 500 * time.Millisecond
)

type server struct {
	env     *sim.Env[Message]
	mistake Mistake
	disk    *store
	state
	log    []history.Value
	role   role
	halted bool
	nonce  int
	leader sim.NodeID
	// It has promised the leader to help no other until then.
	promisedUntil time.Duration
	// answers has the servers that have answered its probe, or voted for it.
	answers []sim.NodeID

	// The rest is the leader's.
	peers     []peer // by id
	committed int
	waiting   []*sim.Call // for the last entries of the log
}

func start(env *sim.Env[Message], mistake Mistake) *server {
	s := &server{env: env, mistake: mistake, disk: open(env.Disk(), mistake), nonce: 1 + env.Rand(1<<30)}
	var found bool
	switch s.state, s.log, found = s.disk.recover(); {
	case !found:
		s.role, s.Repairing = amnesiac, true
		s.tick()
	case len(s.log) < int(s.Length):
		env.Logf("entry %d of %d is damaged", len(s.log), s.Length)
		s.Repairing, s.LogTerm = true, 0
		s.save()
	}
	s.promise() // It may have given one just before it stopped.
	s.haltOnError()
	return s
}

func (s *server) Step(ev *sim.Event[Message]) {
	switch {
	case s.halted:
	case ev.Kind == sim.Received:
		s.receive(ev.From, &ev.Message)
	case ev.Kind == sim.Fired && ev.Timer == tickTimer:
		s.tick()
	case ev.Kind == sim.Fired:
		s.stand(false)
	case ev.Kind == sim.Command && ev.Action.Do == scenario.Act:
		s.scrub()
	case ev.Kind == sim.Command && s.leader != 0 && s.role == follower:
		s.send(s.leader, Message{Kind: askToLead})
	case ev.Kind == sim.Append && s.role == leader:
		s.waiting = append(s.waiting, ev.Call)
		s.adopt(len(s.log), []history.Value{ev.Call.Value})
		s.tick()
	case ev.Kind == sim.Read && s.leased():
		ev.Call.Return(records(nil, s.log, int(ev.Call.From), s.committed))
	case ev.Kind == sim.Append || ev.Kind == sim.Read:
		ev.Call.Redirect(s.leader)
	}
	s.haltOnError()
}

// haltOnError starts over from the disk, since memory and disk may now differ.
func (s *server) haltOnError() {
	if s.disk.err != nil && !s.halted {
		s.env.Logf("halting: %v", s.disk.err)
		s.halted = true
		s.env.Exit()
	}
}

// scrub rewrites the log if a bit of it has flipped, by way of a restart.
func (s *server) scrub() {
	if len(s.disk.readLog()) < len(s.log) {
		s.halted = true
		s.env.Exit()
	}
}

func (s *server) send(to sim.NodeID, m Message) {
	if s.disk.err == nil {
		m.Term = s.Term
		s.env.Send(to, m)
	}
}

func (s *server) others(yield func(sim.NodeID) bool) {
	for id := sim.NodeID(1); int(id) <= s.env.Servers(); id++ {
		if id != s.env.ID() && !yield(id) {
			return
		}
	}
}

func (s *server) majority() int { return s.env.Servers()/2 + 1 }

func (s *server) save() {
	s.Length = int32(len(s.log))
	s.disk.saveState(s.state)
}

func (s *server) tick() {
	for id := range s.others {
		switch s.role {
		case amnesiac:
			s.send(id, Message{Kind: probe, Nonce: s.nonce})
		case candidate:
			s.askForVote(id, false)
		case leader:
			s.replicate(id)
		default:
			return
		}
	}
	s.env.SetTimer(tickTimer, tickInterval)
}

func (s *server) receive(from sim.NodeID, m *Message) {
	switch {
	case m.Kind == probe:
		s.send(from, Message{Kind: probed, Length: len(s.log), Nonce: m.Nonce})
	case s.role == amnesiac:
		s.remember(from, m)
	case m.Kind == probed:
	case m.Kind == askVote && s.promised() && (!m.HandedOver || m.Term != s.Term+1):
	case m.Term < s.Term:
		if m.Kind == entries {
			s.send(from, Message{Kind: stored}) // It has yet to learn that it is deposed.
		}
	default:
		s.handle(from, m)
	}
}

// handle takes a message of this term, or of a later one.
func (s *server) handle(from sim.NodeID, m *Message) {
	if m.Term > s.Term {
		s.stepDown()
		s.Term, s.Vote = m.Term, 0
		s.save()
	}
	switch {
	case m.Kind == askVote:
		s.consider(from, m)
	case m.Kind == vote && s.role == candidate:
		s.countVote(from)
	case m.Kind == entries:
		s.follow(from, m)
	case m.Kind == stored && s.role == leader:
		s.hear(from, m)
	case m.Kind == askToLead && s.role == leader:
		s.stepDown()
		s.send(from, Message{Kind: handedOver})
	case m.Kind == handedOver:
		s.stand(true)
	}
}

// remember waits for every other server, since any of them may have had its vote. If none has an entry, nothing was lost.
func (s *server) remember(from sim.NodeID, m *Message) {
	if m.Kind != probed || m.Nonce != s.nonce || slices.Contains(s.answers, from) {
		return
	}
	s.answers, s.Term, s.Length = append(s.answers, from), max(s.Term, m.Term), max(s.Length, int32(m.Length))
	if len(s.answers) == s.env.Servers()-1 {
		s.role, s.Vote, s.Repairing = follower, s.env.ID(), s.Length > 0
		s.save()
	}
}
