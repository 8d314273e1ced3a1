// Package mylog is a primary-backup log. Server 1 is always the primary, and it
// acknowledges a record once every backup holds it.
package mylog

import (
	"time"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
)

// Message is the sender's whole log, which keeps this example short.
type Message []history.Record

// System describes the log to the simulator.
var System = sim.System[Message]{Server: start, Records: stored}

const (
	primary     sim.NodeID  = 1
	resendTimer sim.TimerID = 0
)

type server struct {
	env *sim.Env[Message]
	log *sim.Log[history.Record]

	// The rest is the primary's, and is gone after a restart.
	held      map[sim.NodeID]int // the length of each backup's log
	committed int
	waiting   []*sim.Call // for the last records of the log
}

// start runs at the beginning and after every restart.
func start(env *sim.Env[Message]) sim.Node[Message] {
	s := &server{env: env, log: sim.OpenLog[history.Record](env.Disk(), "log"), held: map[sim.NodeID]int{}}
	if env.ID() == primary {
		s.replicate()
	}
	return s
}

func (s *server) Step(ev *sim.Event[Message]) {
	// The primary serves nobody until it has caught up with every backup.
	serving := s.env.ID() == primary && len(s.held) == s.env.Servers()-1
	switch {
	case ev.Kind == sim.Fired:
		s.replicate()
	case ev.Kind == sim.Received:
		s.store(ev.Message[min(s.log.Len(), len(ev.Message)):]...)
		if s.env.ID() == primary {
			s.held[ev.From] = len(ev.Message)
			s.commit()
		} else {
			s.env.Send(primary, s.log.Entries())
		}
	case (ev.Kind == sim.Append || ev.Kind == sim.Read) && !serving:
		ev.Call.Redirect(primary)
	case ev.Kind == sim.Append:
		s.store(history.Record{Offset: history.Offset(s.log.Len()), Value: ev.Call.Value})
		s.waiting = append(s.waiting, ev.Call)
		s.replicate()
	case ev.Kind == sim.Read:
		ev.Call.Return(s.log.Entries()[min(int(ev.Call.From), s.committed):s.committed])
	}
}

func (s *server) store(records ...history.Record) {
	s.log.Append(records...)
	s.log.Sync()
}

func (s *server) replicate() {
	for backup := primary + 1; int(backup) <= s.env.Servers(); backup++ {
		s.env.Send(backup, s.log.Entries())
	}
	s.env.SetTimer(resendTimer, time.Second)
}

// commit acknowledges the records that every backup holds.
func (s *server) commit() {
	everywhere := s.log.Len()
	for backup := primary + 1; int(backup) <= s.env.Servers(); backup++ {
		everywhere = min(everywhere, s.held[backup])
	}
	s.committed = max(s.committed, everywhere)
	for next := s.log.Len() - len(s.waiting); next < s.committed; next++ {
		s.waiting[0].Acknowledge(history.Offset(next))
		s.waiting = s.waiting[1:]
	}
}

// stored lets a story say which servers hold a record.
func stored(buf []history.Record, disk *sim.Disk, _ history.Partition, from history.Offset) []history.Record {
	records := sim.OpenLog[history.Record](disk, "log").Entries()
	return append(buf, records[min(int(from), len(records)):]...)
}
