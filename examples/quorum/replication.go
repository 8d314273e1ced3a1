package quorum

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
)

// peer is what a leader knows of a follower.
type peer struct {
	// current says that it has taken this leader's log, of which it has stored that many entries.
	current bool
	stored  int
	// next is where it last said that its log ends, which is less if it has lost some.
	next, nonce int
	// heard is when the latest message that it has answered was sent.
	heard time.Duration
}

func (s *server) replicate(id sim.NodeID) {
	p := &s.peers[id]
	s.send(id, Message{Kind: entries, Length: p.next, Entries: slices.Clip(s.log[p.next:]), Nonce: p.nonce, Sent: s.env.Now()})
}

func (s *server) follow(from sim.NodeID, m *Message) {
	s.role, s.leader = follower, from
	s.promise()
	switch {
	case s.LogTerm == s.Term && m.Length <= len(s.log):
		if news := m.Entries[min(len(s.log)-m.Length, len(m.Entries)):]; len(news) > 0 {
			s.adopt(len(s.log), news)
		}
	case m.Length == 0 && (!s.Repairing || m.Nonce == s.nonce):
		s.takeLog(m.Entries)
	}
	s.send(from, Message{Kind: stored, LogTerm: s.LogTerm, Length: len(s.log), Nonce: s.nonce, Sent: m.Sent})
}

// takeLog makes the log that of a new leader. What the two share may be committed, so it must stay on the disk throughout.
func (s *server) takeLog(log []history.Value) {
	shared := 0
	for shared < min(len(log), len(s.log)) && log[shared] == s.log[shared] && s.mistake != TruncateAndRefill {
		shared++
	}
	if shared < len(s.log) && s.mistake != MetadataFirst {
		s.log = slices.Clip(s.log[:shared])
		s.save()
		s.disk.saveLog(shared, nil)
	}
	s.LogTerm, s.Repairing = s.Term, false
	s.adopt(shared, log[shared:])
}

// adopt stores entries, and only then the state that vouches for them.
func (s *server) adopt(from int, values []history.Value) {
	s.log = append(s.log[:from:from], values...)
	if s.mistake == MetadataFirst {
		s.save()
		s.disk.saveLog(from, values)
		return
	}
	s.disk.saveLog(from, values)
	s.save()
}

func (s *server) hear(from sim.NodeID, m *Message) {
	p := &s.peers[from]
	if p.next, p.nonce = 0, m.Nonce; m.LogTerm != s.Term {
		return
	}
	p.current, p.next, p.stored, p.heard = true, m.Length, max(p.stored, m.Length), max(p.heard, m.Sent)
	lengths := []int{len(s.log)}
	for id := range s.others {
		lengths = append(lengths, s.peers[id].stored)
	}
	slices.Sort(lengths)
	for end := lengths[len(lengths)-s.majority()]; s.committed < end; s.committed++ {
		s.env.ReportCommit(0, history.Record{Offset: history.Offset(s.committed), Value: s.log[s.committed]})
	}
	for len(s.waiting) > 0 && len(s.log)-len(s.waiting) < s.committed {
		s.waiting[0].Acknowledge(history.Offset(len(s.log) - len(s.waiting)))
		s.waiting = s.waiting[1:]
	}
}
