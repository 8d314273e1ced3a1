package program

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// maxFailures is how often in a row a server may answer a failed effect with another that fails. No time passes meanwhile.
const maxFailures = 100

// So many timers within so short a time are a loop. The simulator would say so too, but
// after fifty times as many, and each is a round trip to the process.
const (
	loopTimers = 1000
	loopSpan   = 20 * time.Millisecond
)

// node is one life of a server.
type node struct {
	program *Program
	process *process
	env     *sim.Env[Message]
	calls   map[int]call
	numbers int
	exiting bool
	// timers counts those that have fired since timersSince.
	timers      int
	timersSince time.Duration
}

// call is a client's request that has no answer yet.
type call struct {
	*sim.Call
	reads bool
}

func start(p *Program, env *sim.Env[Message]) *node {
	process, err := p.take(env.ID())
	if err != nil {
		fail(err)
	}
	env.OnExit(func() { p.release(process) })
	n := &node{program: p, process: process, env: env, calls: map[int]call{}}
	ev := event{
		Event: "start", ID: env.ID(), Servers: env.Servers(), Partitions: env.Scenario().Settings.PartitionCount(),
		Seed: 1 + env.Rand(1<<31-1), Files: map[string][]byte{},
	}
	for _, name := range env.Disk().Files() {
		file := sim.OpenFile(env.Disk(), name)
		file.Evict() // A program cannot read again, so it could not do this itself.
		ev.Files[name] = file.Bytes()
		if len(ev.Files[name]) == 0 {
			delete(ev.Files, name)
		}
	}
	n.tell(&ev)
	return n
}

// fail ends the run with a finding about the server.
func fail(err error) {
	reason, more, _ := strings.Cut(err.Error(), "\n")
	if errors.Is(err, errHung) {
		panic(&cluster.Hang{Reason: reason, Stacks: more})
	}
	panic(&cluster.Crash{Reason: reason, Stack: more})
}

func (n *node) Step(from *sim.Event[Message]) {
	var ev event
	switch {
	case n.exiting:
		return
	case from.Kind == sim.Received:
		ev = event{Event: "message", From: from.From, Message: from.Message}
	case from.Kind == sim.Fired:
		n.countTimer()
		ev = event{Event: "timer", Timer: &from.Timer}
	case from.Kind == sim.Disconnected && int(from.From) <= n.env.Servers():
		ev = event{Event: "disconnected", From: from.From}
	case from.Kind == sim.Append:
		ev = event{Event: "append", Call: n.number(from), Partition: &from.Call.Partition, Value: from.Call.Value}
	case from.Kind == sim.Read:
		ev = event{Event: "read", Call: n.number(from), Partition: &from.Call.Partition, Offset: &from.Call.From}
	case from.Kind == sim.Command && from.Action.Do == scenario.Act:
		ev = event{Event: "act", Name: from.Action.Name, Partition: &from.Action.Partition}
	case from.Kind == sim.Command:
		ev = event{Event: "lead", Partition: &from.Action.Partition}
	default:
		return
	}
	n.tell(&ev)
}

func (n *node) countTimer() {
	if now := n.env.Now(); (now - n.timersSince).Abs() >= loopSpan { // The clock may jump back.
		n.timers, n.timersSince = 0, now
	}
	n.timers++
	if n.timers == loopTimers {
		fail(fmt.Errorf("is in an endless timer loop: %d timers fired within %s of simulated time", loopTimers, loopSpan))
	}
}

func (n *node) number(ev *sim.Event[Message]) int {
	n.numbers++
	n.calls[n.numbers] = call{ev.Call, ev.Kind == sim.Read}
	return n.numbers
}

// tell carries out the answer to an event. An effect on a file that fails takes the rest with it, and is the next event.
func (n *node) tell(ev *event) {
	for range maxFailures {
		ev.Now = new(micros(n.env.Now() / time.Microsecond))
		line, err := n.process.ask(ev, n.program.timeout)
		if err != nil {
			fail(err)
		}
		failed, err := n.obey(line)
		if err != nil {
			err = nonsense(ev.Event, line, err)
			n.process.end() // Its real answer may be yet to come.
			fail(err)
		}
		if ev = failed; ev == nil {
			return
		}
	}
	fail(fmt.Errorf("tried its failing disk %d times in a row; set a timer, or exit", maxFailures))
}

func (n *node) obey(line []byte) (failed *event, err error) {
	var effects []effect
	if line[0] != '[' {
		return nil, errors.New("an answer is a JSON list of effects; print anything else to stderr")
	}
	if err := decode(line, &effects); err != nil {
		return nil, err
	}
	if n.process.surplus {
		return nil, errors.New("a second line follows, and an event has one answer")
	}
	for i := range effects {
		switch err := n.do(&effects[i]); {
		case errors.Is(err, sim.ErrIO):
			return &event{Event: "failed", Effect: &i, Error: "io"}, nil
		case errors.Is(err, sim.ErrNoSpace):
			return &event{Event: "failed", Effect: &i, Error: "no-space"}, nil
		case err != nil:
			return nil, fmt.Errorf("effect %d: %w", i, err)
		case n.exiting:
			return nil, nil
		}
	}
	return nil, nil
}

func (n *node) do(e *effect) error {
	env := n.env
	switch err := e.check(); {
	case err != nil:
		return err
	case e.To < 0 || int(e.To) > env.Servers():
		return fmt.Errorf("there is no server %d", e.To)
	case e.Partition < 0 || int(e.Partition) >= env.Scenario().Settings.PartitionCount():
		return fmt.Errorf("there is no partition %d", e.Partition)
	}
	switch e.Do {
	case "send":
		env.Send(e.To, e.Message)
	case "set-timer":
		env.SetTimer(*e.Timer, e.After.duration())
	case "stop-timer":
		env.StopTimer(*e.Timer)
	case "write":
		_, err := sim.OpenFile(env.Disk(), e.File).WriteAt(*e.Data, *e.Offset)
		return err
	case "truncate":
		return sim.OpenFile(env.Disk(), e.File).Truncate(*e.Size)
	case "sync":
		return sim.OpenFile(env.Disk(), e.File).Sync()
	case "report-leader":
		env.ReportLeader(e.Partition, *e.Epoch)
	case "report-commit":
		env.ReportCommit(e.Partition, history.Record{Offset: history.Offset(*e.Offset), Value: e.Value})
	case "mark":
		env.Mark(e.Name, e.Partition, history.BrokerID(env.ID()))
	case "log":
		env.Logf("%s", e.Text)
	case "exit":
		n.exiting = true
		env.Exit()
	default:
		return n.answer(e)
	}
	return nil
}

func (n *node) answer(e *effect) error {
	c, open := n.calls[e.Call]
	delete(n.calls, e.Call)
	switch {
	case !open:
		return fmt.Errorf("call %d has been answered, or was not made since the last start", e.Call)
	case e.Do == "acknowledge" && c.reads, e.Do == "return" && !c.reads:
		return errors.New("acknowledge answers an append, and return a read")
	case e.Do == "acknowledge":
		c.Acknowledge(history.Offset(*e.Offset))
	case e.Do == "redirect":
		c.Redirect(e.To)
	case e.Do == "refuse":
		c.Refuse()
	case e.Do == "abandon":
		c.Abandon()
	case slices.ContainsFunc(*e.Records, func(pair []int64) bool { return len(pair) != 2 || pair[0] < 0 }):
		return errors.New("each record is [offset, value]")
	default:
		var records []history.Record
		for _, pair := range *e.Records {
			records = append(records, history.Record{Offset: history.Offset(pair[0]), Value: history.Value(pair[1])})
		}
		c.Return(records)
	}
	return nil
}
