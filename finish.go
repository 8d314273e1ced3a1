package ackcheck

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// finish heals the cluster, demands that it take writes again, and reads every
// partition with each replica as leader in turn, so that divergence shows.
func (r *runner) finish() {
	if r.err != nil {
		return
	}
	r.workload.Stop()
	for now, more := r.cluster.Now(), true; more; {
		more = r.next(now) // What the last fault did comes before its cure.
	}
	r.meter.close()
	for _, move := range r.nemesis.Heal() {
		r.perform(move)
	}
	r.record(history.Op{Kind: history.Heal, Outcome: history.OK, Offset: history.NoOffset, Epoch: history.NoEpoch})
	r.drain()
	r.sleep(r.timeInFlight())

	deadline := r.deadline()
	partitions := history.Partition(r.scenario.Settings.PartitionCount())
	markers := make([]history.Value, partitions)
	for p := range partitions {
		markers[p] = r.writeAgain(p, deadline)
	}
	r.diary.recovered()
	for p := range partitions {
		r.readFinally(p, markers[p])
	}
}

// timeInFlight is how long a record sent with acks=0 may still be on its way. It
// is acknowledged already, so reading any sooner would take it for lost.
func (r *runner) timeInFlight() time.Duration {
	if !slices.Contains(r.clients, cluster.Client{Producer: true, Acks: history.AcksNone}) {
		return 0
	}
	longest := 2*time.Second + r.traits.Patience/10
	for i := range r.scenario.Steps {
		step := &r.scenario.Steps[i]
		if longest += step.Delay.Under(&r.scenario.Settings.Config); step.Do == scenario.SlowDisk {
			longest += 3 * step.Delay.Under(&r.scenario.Settings.Config) // One event can write and sync several files.
		}
	}
	return longest
}

// request submits a request and waits for its outcome.
func (r *runner) request(request cluster.Request) *history.Op {
	return r.awaitOutcome(r.submit(request))
}

func (r *runner) awaitOutcome(i int) *history.Op {
	r.await(r.deadline(), func() bool { return r.history.Ops[i].Return != history.Never })
	return &r.history.Ops[i]
}

func (r *runner) whole(p history.Partition) bool {
	state := r.cluster.Partition(p)
	return !r.traits.Controller || state.Leader != 0 && state.ISR.Len() == len(state.Replicas)
}

// writeAgain returns a record that the partition acknowledged after healing, or 0.
func (r *runner) writeAgain(p history.Partition, deadline time.Duration) history.Value {
	r.await(deadline, func() bool { return r.whole(p) })
	for r.err == nil {
		op := r.request(cluster.Request{Kind: history.Send, Client: r.producerFor(history.AcksAll), Partition: p})
		if op.Outcome == history.OK {
			return op.Value
		}
		if r.cluster.Now() >= deadline {
			break
		}
		r.sleep(time.Second)
	}
	return 0
}

func (r *runner) readFinally(p history.Partition, marker history.Value) {
	if !r.traits.MovesLeaders || marker == 0 {
		r.readFrom(p, 0, marker)
		return
	}
	state := r.cluster.Partition(p)
	replicas := slices.Clone(state.Replicas)
	if i := slices.Index(replicas, state.Leader); i > 0 {
		replicas[0], replicas[i] = replicas[i], replicas[0]
	}
	for _, b := range replicas {
		r.readFrom(p, b, marker)
	}
}

// readFrom makes a broker the leader, unless it is 0, and reads the whole
// partition. Of its attempts, the history keeps the last. A read that lacks the
// marker is tried again for a while, as it may only be stale.
func (r *runner) readFrom(p history.Partition, b history.BrokerID, marker history.Value) {
	deadline, pause := r.deadline(), 20*time.Millisecond
	staleUntil := r.cluster.Now() + r.scenario.Settings.RequestTimeout
	leads := func() bool { return b == 0 || r.cluster.Partition(p).Leader == b }
	for r.err == nil {
		if b != 0 && r.await(deadline, func() bool { return r.whole(p) }) && !leads() {
			r.err = r.cluster.Apply(cluster.Action{Do: scenario.MoveLeader, Target: scenario.Brokers(b), Partition: p})
			r.await(r.cluster.Now()+r.scenario.Settings.SessionTimeout, leads)
			r.sleep(pause)
		}
		op := r.request(cluster.Request{Kind: history.FinalRead, Client: r.reader, Partition: p, Broker: b})
		if op.Outcome == history.OK && (marker == 0 || holds(op.Records, marker) || r.cluster.Now() >= staleUntil) ||
			op.Return == history.Never || marker == 0 || r.cluster.Now() >= deadline {
			return
		}
		// What it did see still counts, as a poll from the start.
		op.Kind, op.Broker = history.Poll, 0
		r.sleep(pause)
		pause = min(2*pause, time.Second)
	}
}

func holds(records []history.Record, v history.Value) bool {
	for _, record := range slices.Backward(records) {
		if record.Value == v {
			return true
		}
	}
	return false
}
