package ackcheck

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/nemesis"
	"github.com/ackcheck/ackcheck/internal/workloads"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// runner plays scenarios one after another, reusing its memory. It is the one
// driver for every back end: a loop that passes values between the workload, the
// nemesis and the cluster.
type runner struct {
	ctx     context.Context
	backend cluster.Backend
	traits  cluster.Traits
	options Options
	// startDelay is set by the shrinker.
	startDelay time.Duration
	// counts adds up all the runs so far.
	counts results.Counts

	checker  checker.Checker
	workload workloads.Generator
	nemesis  nemesis.Player
	meter    meter
	history  history.History
	result   results.Run
	clients  []cluster.Client
	runState
}

// runState is what starts from nothing in each run.
type runState struct {
	scenario *scenario.Scenario
	cluster  cluster.Cluster
	err      error
	// reader is the consumer for scripted and final reads.
	reader     history.ClientID
	lastValue  history.Value
	pending    int // requests without an outcome
	named      []namedSend
	renumbered []history.ClientID
	unclean    int
	// unreported holds the brokers that lost data, and have not registered since.
	unreported scenario.Nodes
	diary      *diary
}

func newRunner(ctx context.Context, backend cluster.Backend, o Options) *runner {
	return &runner{ctx: ctx, backend: backend, traits: backend.Traits(), options: o, counts: results.NewCounts()}
}

// run plays a scenario. The result is valid until the next call.
func (r *runner) run(s *scenario.Scenario) (*results.Run, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	r.runState = runState{scenario: s, named: r.named[:0]}
	r.history = history.History{Ops: r.history.Ops[:0]}
	steps := slices.Grow(r.result.Steps[:0], len(s.Steps))[:len(s.Steps)]
	clear(steps)
	r.result = results.Run{Scenario: s, History: &r.history, Steps: steps}
	if r.options.Story {
		r.diary = &diary{}
	}
	r.planClients()

	err := r.play()
	if crash, ok := errors.AsType[*cluster.Crash](err); ok {
		r.result.Crash = crash.Reason
		if crash.Stack != "" {
			r.result.Crash += "\n" + crash.Stack
		}
	} else if err != nil {
		return nil, err
	}
	r.judge()
	return &r.result, nil
}

func (r *runner) play() (err error) {
	r.cluster, err = r.backend.Open(r.ctx, cluster.Setup{
		Scenario: r.scenario, Clients: r.clients, StartDelay: r.startDelay,
		WatchLogs: r.diary != nil, Trace: r.options.Trace, ArtifactDir: r.options.ArtifactDir,
	})
	if err != nil {
		return err
	}
	defer func() {
		if counter, ok := r.cluster.(interface{ Events() int64 }); ok {
			r.counts.Events += counter.Events()
		}
		err = errors.Join(err, r.cluster.Close())
	}()
	r.workload.Reset(r.scenario)
	r.nemesis.Reset(r.scenario, r.cluster, r.traits)
	r.meter.reset(r.scenario, r.cluster, &r.counts)
	r.diary.open(r)

	for _, request := range r.workload.WarmUp() {
		r.submit(request)
	}
	r.drain()
	r.workload.Start(r.cluster.Now())
	r.nemesis.Proceed()
	for r.err == nil && !r.nemesis.Done() {
		r.turn(r.cluster.Now() + scenario.MaxSpan)
	}
	r.finish()
	return r.err
}

// planClients lists the workload's clients, the reader, and a producer for each
// acks value that the script or the final write needs.
func (r *runner) planClients() {
	s := r.scenario
	r.clients = r.clients[:0]
	for i := range s.Workload.Producers + s.Workload.Consumers + 1 {
		r.clients = append(r.clients, cluster.Client{Producer: i < s.Workload.Producers, Acks: s.Settings.Acks})
	}
	r.reader = history.ClientID(len(r.clients) - 1)
	r.producerFor(history.AcksAll)
	for i := range s.Steps {
		if step := &s.Steps[i]; step.Do == scenario.Send {
			r.producerFor(r.acksOf(step))
		} else if step.Do.IsFault() {
			r.history.FaultsScheduled = true
		}
	}
}

func (r *runner) producerFor(acks history.Acks) history.ClientID {
	producer := cluster.Client{Producer: true, Acks: acks}
	if !slices.Contains(r.clients[r.reader:], producer) {
		r.clients = append(r.clients, producer)
	}
	return r.reader + history.ClientID(slices.Index(r.clients[r.reader:], producer))
}

// turn does what is due, or else waits for one event, until the deadline at most.
func (r *runner) turn(deadline time.Duration) {
	switch now := r.cluster.Now(); {
	case r.nemesis.Due() <= now:
		for _, move := range r.nemesis.Moves() {
			r.perform(move)
		}
	case r.workload.Due() <= now:
		r.submit(r.workload.Next(now))
	default:
		r.next(min(deadline, r.nemesis.Due(), r.workload.Due()))
	}
}

// next takes in the cluster's next event, and reports whether there was one in time.
func (r *runner) next(by time.Duration) bool {
	ev, err := r.cluster.Next(by)
	if r.err = err; ev != nil {
		r.observe(ev)
	}
	return ev != nil
}

// await turns until done holds, and reports whether that was before the deadline.
func (r *runner) await(deadline time.Duration, done func() bool) bool {
	for r.err == nil && !done() {
		if r.cluster.Now() >= deadline {
			return false
		}
		r.turn(deadline)
	}
	return r.err == nil
}

// deadline is a time by which a healthy cluster has done anything that it ever will.
func (r *runner) deadline() time.Duration {
	return r.cluster.Now() + nemesis.Longest(&r.scenario.Settings.Config) + r.traits.Patience
}

func (r *runner) drain() { r.await(r.deadline(), func() bool { return r.pending == 0 }) }

func (r *runner) record(op history.Op) int {
	op.Call = r.cluster.Now()
	if op.Outcome == history.OK {
		op.Return = op.Call
	}
	r.history.Ops = append(r.history.Ops, op)
	return len(r.history.Ops) - 1
}

// submit starts a request, and returns the index of its operation.
func (r *runner) submit(request cluster.Request) int {
	op := history.Op{
		Kind: request.Kind, Client: request.Client, Partition: request.Partition, Broker: request.Broker,
		Return: history.Never, Offset: history.NoOffset, Epoch: history.NoEpoch,
	}
	if request.Kind == history.Send {
		r.lastValue++
		request.Value, op.Value, op.Acks = r.lastValue, r.lastValue, r.clients[request.Client].Acks
	}
	request.ID = r.record(op)
	r.pending++
	r.cluster.Submit(request)
	return request.ID
}

func (r *runner) observe(ev *cluster.Event) {
	switch ev.Kind {
	case cluster.Completed:
		r.complete(&ev.Result)
	case cluster.Committed:
		r.record(history.Op{
			Kind: history.Commit, Outcome: history.OK, Partition: ev.Partition, Broker: ev.Broker,
			Epoch: history.NoEpoch, Value: ev.Record.Value, Offset: ev.Record.Offset,
		})
	case cluster.Marked:
		r.counts.Marks[ev.Mark]++
		r.nemesis.Observe(ev)
	case cluster.PartitionChanged:
		r.meter.update(ev.Partition)
		r.nemesis.Observe(ev)
		r.noteLateJoiners(ev.Partition)
	case cluster.RegisteredUnclean:
		r.unclean++
		r.unreported &^= scenario.Brokers(ev.Broker)
	}
	r.diary.observe(r, ev)
}

func (r *runner) complete(result *cluster.Result) {
	op := &r.history.Ops[result.ID]
	op.Outcome, op.Return, op.Note = result.Outcome, r.cluster.Now(), result.Error
	op.Offset, op.Epoch, op.Records = result.Offset, result.Epoch, result.Records
	r.pending--
	r.workload.Done(op.Client, op.Return)
	if result.Renumbered {
		r.renumbered = append(r.renumbered, op.Client)
	}
	switch {
	case op.Outcome != history.OK && op.Kind != history.FinalRead:
		r.counts.Errors[op.Note]++
	case op.Kind == history.Send:
		r.counts.AckLatency.Note(op.Return - op.Call)
		r.nemesis.Acknowledged(op.Partition)
	}
	for _, n := range r.named {
		if n.op == result.ID {
			r.stepEnded(n.step, n.op)
		}
	}
}
