package sim

import (
	"slices"

	"github.com/ackcheck/ackcheck/history"
)

// Call is a stock client's request to a server. The server answers it at most
// once, at once or while handling a later event; it may keep the Call till then.
type Call struct {
	Partition history.Partition
	// Value is the record of an Append.
	Value history.Value
	// From is the first offset that a Read wants.
	From history.Offset

	reply reply
	send  func()
}

type status string

const (
	statusOK        status = "ok"
	statusNotLeader status = "NOT_LEADER_OR_FOLLOWER"
	statusRefused   status = "REFUSED"
	statusUnknown   status = "UNKNOWN"
)

type reply struct {
	status  status
	offset  history.Offset
	records []history.Record
	leader  NodeID
}

// Acknowledge answers an Append: the record is stored at the offset.
func (c *Call) Acknowledge(offset history.Offset) { c.answer(reply{status: statusOK, offset: offset}) }

// Return answers a Read with committed records, in order. Offsets may have
// gaps. Returning none says that the server has no more.
func (c *Call) Return(records []history.Record) {
	c.answer(reply{status: statusOK, records: slices.Clone(records)})
}

// Redirect says that this server is not the leader and has stored nothing. The
// client tries the given server, or another one if that is 0.
func (c *Call) Redirect(leader NodeID) { c.answer(reply{status: statusNotLeader, leader: leader}) }

// Refuse says that the record is not stored and never will be.
func (c *Call) Refuse() { c.answer(reply{status: statusRefused}) }

// Abandon says that the record may or may not be stored. Never answering says
// the same, more slowly.
func (c *Call) Abandon() { c.answer(reply{status: statusUnknown}) }

func (c *Call) answer(r reply) {
	if c.reply.status != "" {
		panic("sim: a Call was answered twice")
	}
	c.reply = r
	c.send()
}

// serve hands a Call to a server.
func (w *world[M]) serve(n *Env[M], ev *Event[M]) {
	call, client, isAppend := ev.Call, ev.From, ev.Kind == Append
	call.send = func() {
		w.net.post(n, client, Data, answered).Call = call
		v := &w.views[call.Partition]
		if isAppend && call.reply.status == statusOK && !v.reported && v.Leader != history.BrokerID(n.id) {
			v.Inferred = true
			w.setLeader(call.Partition, history.BrokerID(n.id), v.Epoch+1)
		}
	}
	w.run(n, ev)
}
