package quorum

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

// promiseLength is how long a follower helps no other leader, by its own clock.
const promiseLength = 3 * time.Second

// leaseLength is how long a leader can rely on that, if its own clock is slow
// and the follower's is fast, and each jumps from one bound to the other.
func (s *server) leaseLength() time.Duration {
	if s.mistake == NoLeaseMargin {
		return promiseLength
	}
	const whole, drift = time.Duration(100 * scenario.Percent), time.Duration(maxDrift)
	return (promiseLength-2*maxJump)*(whole-drift)/(whole+drift) - 2*maxJump
}

// leased reports whether a majority has promised that no other server leads.
func (s *server) leased() bool {
	if s.role != leader {
		return false
	}
	promises := 1
	for id := range s.others {
		if p := &s.peers[id]; p.current && s.env.Now() < p.heard+s.leaseLength() {
			promises++
		}
	}
	return promises >= s.majority()
}

func (s *server) promise() {
	s.promisedUntil = s.env.Now() + promiseLength
	s.env.SetTimer(electionTimer, promiseLength+s.jitter())
}

func (s *server) jitter() time.Duration { return time.Duration(s.env.Rand(1500)) * time.Millisecond }

func (s *server) promised() bool { return s.leased() || s.env.Now() < s.promisedUntil }

func (s *server) stand(handedOver bool) {
	s.env.SetTimer(electionTimer, time.Second+s.jitter())
	if s.role == leader || s.Repairing || s.promised() && !handedOver {
		return
	}
	s.role, s.leader, s.answers = candidate, 0, nil
	s.Term, s.Vote = s.Term+1, s.env.ID()
	s.save()
	for id := range s.others {
		s.askForVote(id, handedOver)
	}
	s.env.SetTimer(tickTimer, tickInterval)
	s.countVote(s.env.ID())
}

func (s *server) askForVote(id sim.NodeID, handedOver bool) {
	s.send(id, Message{Kind: askVote, LogTerm: s.LogTerm, Length: len(s.log), HandedOver: handedOver})
}

func (s *server) consider(candidate sim.NodeID, m *Message) {
	behind := m.LogTerm < s.LogTerm || m.LogTerm == s.LogTerm && m.Length < len(s.log)
	if behind || s.Repairing || s.Vote != 0 && s.Vote != candidate {
		return
	}
	s.Vote = candidate
	s.save()
	s.send(candidate, Message{Kind: vote})
	s.env.SetTimer(electionTimer, time.Second+s.jitter())
}

func (s *server) countVote(voter sim.NodeID) {
	if !slices.Contains(s.answers, voter) || s.mistake == CountVoteTwice {
		s.answers = append(s.answers, voter)
	}
	if len(s.answers) < s.majority() {
		return
	}
	s.role, s.leader, s.LogTerm, s.peers = leader, s.env.ID(), s.Term, make([]peer, s.env.Servers()+1)
	s.save()
	s.env.ReportLeader(0, s.Term)
	s.tick()
}

func (s *server) stepDown() {
	for _, call := range s.waiting {
		call.Abandon() // The next leader may still commit it.
	}
	s.role, s.leader, s.waiting = follower, 0, nil
}
