package play

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// finish heals the cluster, demands that it take writes again, and reads every
// partition with each replica as leader in turn, so that divergence shows.
func (d *Driver) finish() {
	d.traffic.stop()
	for more := d.err == nil; more; {
		more = d.next(d.cluster.Now()) // What the last fault did comes before its cure.
	}
	if d.err != nil {
		return
	}
	d.facts.HealedAt = d.cluster.Now()
	for _, m := range d.player.heal() {
		d.perform(m)
	}
	d.awaitAnswers()
	d.liftThrottles()
	d.recordDone(history.Heal)
	d.seeGuestsOff()
	d.drain()
	d.sleep(d.timeInFlight())

	if diary := d.facts.Diary; diary != nil {
		diary.Probes = d.lastValue + 1
	}
	deadline := d.deadline()
	partitions := history.Partition(d.scenario.Settings.PartitionCount())
	markers := make([]history.Value, partitions)
	for p := range partitions {
		markers[p] = d.writeAgain(p, deadline)
	}
	d.facts.RecoveredAt = d.cluster.Now()
	if diary := d.facts.Diary; diary != nil {
		diary.Final = len(diary.Entries)
	}
	for p := range partitions {
		recovered := d.cluster.Partition(p).Deleted || d.readFinally(p, markers[p], deadline)
		if !recovered && d.err == nil {
			d.facts.Unrecovered = append(d.facts.Unrecovered, p)
		}
	}
}

// timeInFlight is how long a record sent with acks=0 may still be on its way. It
// is acknowledged already, so reading any sooner would take it for lost.
func (d *Driver) timeInFlight() time.Duration {
	if d.options.Guests == nil && !slices.Contains(d.clients, cluster.Client{Producer: true, Acks: history.AcksNone}) {
		return 0
	}
	return 2*time.Second + d.traits.Patience/10
}

func request(kind history.Kind, client history.ClientID, p history.Partition) cluster.Request {
	return cluster.Request{Kind: kind, Client: client, Partition: p}
}

func (d *Driver) awaitWhole(p history.Partition, deadline time.Duration) bool {
	return d.await(deadline, func() bool {
		return !d.traits.Controller || Whole(d.cluster.Partition(p)) || d.cluster.Partition(p).Deleted
	})
}

// writeAgain returns a record that the partition acknowledged after healing, or 0.
func (d *Driver) writeAgain(p history.Partition, deadline time.Duration) history.Value {
	d.awaitWhole(p, deadline)
	if d.cluster.Partition(p).Deleted {
		d.sleep(time.Second) // Its replicas obey meanwhile.
		return 0
	}
	acks := history.AcksAll
	if d.traits.Controller && d.player.mayExceedReplicas(p) {
		acks = history.AcksLeader
	}
	for d.err == nil {
		probe := d.submit(request(history.Send, d.producerFor(acks), p))
		if d.awaitOutcome(probe).Outcome == history.OK && (acks == history.AcksAll || d.awaitCommit(probe)) {
			return d.op(probe).Value
		}
		if d.cluster.Now() >= deadline {
			break
		}
		d.sleep(time.Second)
	}
	return 0
}

// awaitCommit reports whether a probe sent with acks=1 was committed. A deposed leader may have
// taken it, and that loss would be of ackcheck's own making, so it does not count as acknowledged.
func (d *Driver) awaitCommit(probe int) bool {
	next := probe
	committed := d.await(d.cluster.Now()+d.scenario.Settings.RequestTimeout, func() bool {
		for ; next < len(d.facts.History.Ops); next++ {
			if op := d.op(next); op.Kind == history.Commit && op.Value == d.op(probe).Value {
				return true
			}
		}
		return false
	})
	if !committed {
		op := d.op(probe)
		op.Outcome, op.Offset, op.Note = history.Info, history.NoOffset, "NOT_COMMITTED"
	}
	return committed
}

// readFinally reports whether the ISR was full, and every read was served.
func (d *Driver) readFinally(p history.Partition, marker history.Value, healBy time.Duration) bool {
	// A replica can drop out once more, for a fault whose news was late. It gets a second deadline.
	whole := d.awaitWhole(p, healBy) || marker != 0 && d.awaitWhole(p, d.deadline())
	if !d.traits.MovesLeaders || marker == 0 || !whole {
		return d.readFrom(p, 0, marker) && whole
	}
	state := d.cluster.Partition(p)
	replicas := slices.Clone(state.Replicas)
	if i := slices.Index(replicas, state.Leader); i > 0 {
		replicas[0], replicas[i] = replicas[i], replicas[0]
	}
	served := true
	for _, b := range replicas {
		served = d.readFrom(p, b, marker) && served
	}
	return served
}

// readFrom makes a broker the leader, unless it is 0, and reads the whole
// partition. Of its attempts, the history keeps the last. A read that lacks the
// marker is tried again for a while, as it may only be stale.
func (d *Driver) readFrom(p history.Partition, b history.BrokerID, marker history.Value) bool {
	deadline, pause := d.deadline(), 20*time.Millisecond
	staleUntil := d.cluster.Now() + d.scenario.Settings.RequestTimeout
	leads := func() bool { return d.cluster.Partition(p).Leader == b }
	read := request(history.FinalRead, d.finalReader, p)
	read.Broker = b
	for d.err == nil {
		if b != 0 && d.awaitWhole(p, deadline) && !leads() {
			d.err = d.cluster.Apply(cluster.Action{Do: scenario.MoveLeader, Target: scenario.Brokers(b), Partition: p})
			d.await(d.cluster.Now()+d.scenario.Settings.SessionTimeout, leads)
			d.sleep(pause)
		}
		op := d.awaitOutcome(d.submit(read))
		served, now := op.Outcome == history.OK, d.cluster.Now()
		fresh := served && (Holds(op.Records, marker) || now >= staleUntil)
		if fresh || marker == 0 || op.Return == history.Never || now >= deadline {
			return served
		}
		demote(op)
		d.sleep(pause)
		pause = min(2*pause, time.Second)
	}
	return false
}

// demote keeps what a final read saw that may have been stale, as a poll from the start.
func demote(read *history.Op) {
	read.Kind, read.Broker, read.Link = history.Poll, 0, history.Reassigned
}

// readBeforeDeletion makes the final read of a partition that is about to go, or else an earlier loss
// would go with it. Faults may be in force, so only an answer from the present leader's epoch counts.
func (d *Driver) readBeforeDeletion(p history.Partition) {
	deadline := d.cluster.Now() + d.scenario.Settings.RequestTimeout
	read := request(history.FinalRead, d.finalReader, p)
	d.sleep(d.timeInFlight())
	for d.err == nil && !d.cluster.Partition(p).Deleted && d.cluster.Now() < deadline {
		if asked := *d.cluster.Partition(p); asked.Leader != 0 {
			read.Broker = asked.Leader
			op := d.awaitOutcome(d.submit(read))
			current := d.cluster.Partition(p).Epoch == asked.Epoch && (op.Epoch == asked.Epoch || op.Epoch == history.NoEpoch)
			if op.Return == history.Never || op.Outcome == history.OK && current {
				return
			}
			demote(op)
		}
		d.sleep(500 * time.Millisecond)
	}
}
