package play

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// partitionsPerReader keeps the final reads of many partitions about as brief as those of a few.
const partitionsPerReader = 32

// planFinalReaders leaves out the script's reader if a final read may come in mid-script, and so would move its position.
func (d *Driver) planFinalReaders() {
	wanted := 1
	if d.traits.Simulated {
		wanted += (d.scenario.Settings.PartitionCount() - 1) / partitionsPerReader
	}
	has := func(do scenario.Action) bool {
		return slices.ContainsFunc(d.scenario.Steps, func(step scenario.Step) bool { return step.Do == do })
	}
	if !has(scenario.DeleteTopic) || !has(scenario.Read) {
		d.finalReaders = append(d.finalReaders, d.reader)
	}
	for len(d.finalReaders) < wanted {
		d.finalReaders = append(d.finalReaders, history.ClientID(len(d.clients)))
		d.clients = append(d.clients, cluster.Client{Acks: d.scenario.Settings.Acks})
	}
}

// tour is the final reads of one partition.
type tour struct {
	partition history.Partition
	marker    history.Value
	// leaders are those that it is read from, in turn. 0 stands for whichever leads.
	leaders []history.BrokerID
	// recovered says that the ISR was full, and that every read so far was served.
	recovered bool
}

func (d *Driver) planTour(p history.Partition, marker history.Value, healBy time.Duration) tour {
	// A replica can drop out once more, for a fault whose news was late. It gets a second deadline.
	whole := d.awaitWhole(p, healBy) || marker != 0 && d.awaitWhole(p, d.deadline())
	t := tour{partition: p, marker: marker, leaders: []history.BrokerID{0}, recovered: whole}
	if d.traits.MovesLeaders && marker != 0 && whole {
		state := d.cluster.Partition(p)
		t.leaders = slices.Clone(state.Replicas)
		if i := slices.Index(t.leaders, state.Leader); i > 0 {
			t.leaders[0], t.leaders[i] = t.leaders[i], t.leaders[0]
		}
	}
	return t
}

// readFinally reads every partition from its first leader, then every one from its second, and so on.
func (d *Driver) readFinally(markers []history.Value, healBy time.Duration) {
	var tours []tour
	turns := 0
	for p := range history.Partition(len(markers)) {
		if !d.cluster.Partition(p).Deleted {
			tours = append(tours, d.planTour(p, markers[p], healBy))
			turns = max(turns, len(tours[len(tours)-1].leaders))
		}
	}
	for turn := range turns {
		if len(tours) > 1 && d.traits.Simulated { // Real brokers take one command at a time.
			d.moveLeaders(tours, turn)
		}
		for together := range slices.Chunk(tours, len(d.finalReaders)) {
			d.readTogether(together, turn)
		}
	}
	for _, t := range tours {
		if !t.recovered && d.err == nil {
			d.facts.Unrecovered = append(d.facts.Unrecovered, t.partition)
		}
	}
}

// readTogether gives each partition one try with a reader of its own, and leaves those that need more to readFrom.
func (d *Driver) readTogether(tours []tour, turn int) {
	var tries [scenario.MaxPartitions/partitionsPerReader + 1]int // 0 for none, as no read comes first in a history
	for i, t := range tours {
		if len(tours) > 1 && turn < len(t.leaders) && t.marker != 0 && d.err == nil {
			read := request(history.FinalRead, d.finalReaders[i], t.partition)
			read.Broker = t.leaders[turn]
			tries[i] = d.submit(read)
		}
	}
	for i, t := range tours {
		if tries[i] == 0 {
			continue
		}
		if op := d.awaitOutcome(tries[i]); op.Return != history.Never && !Holds(op.Records, t.marker) {
			demote(op)
			tries[i] = 0
		}
	}
	for i := range tours {
		switch t := &tours[i]; {
		case tries[i] != 0:
			t.recovered = t.recovered && d.op(tries[i]).Outcome == history.OK
		case turn < len(t.leaders):
			t.recovered = d.readFrom(t.partition, t.leaders[turn], t.marker) && t.recovered
		}
	}
}

// moveLeaders saves readFrom from waiting for each partition's move in turn.
func (d *Driver) moveLeaders(tours []tour, turn int) {
	moved := false
	for _, t := range tours {
		state := d.cluster.Partition(t.partition)
		if turn < len(t.leaders) && t.leaders[turn] != 0 && t.leaders[turn] != state.Leader && Whole(state) {
			d.moveLeader(t.partition, t.leaders[turn])
			moved = true
		}
	}
	if moved {
		d.sleep(d.scenario.Settings.ReplicaFetchBackoff + d.scenario.Settings.ReplicaFetchWait)
	}
}

func (d *Driver) moveLeader(p history.Partition, b history.BrokerID) {
	if d.err == nil {
		d.err = d.cluster.Apply(cluster.Action{Do: scenario.MoveLeader, Target: scenario.Brokers(b), Partition: p})
	}
}

// readFrom makes a broker the leader, unless it is 0, and reads the whole
// partition. Of its attempts, the history keeps the last. A read that lacks the
// marker is tried again for a while, as it may only be stale.
func (d *Driver) readFrom(p history.Partition, b history.BrokerID, marker history.Value) bool {
	deadline, pause := d.deadline(), 20*time.Millisecond
	staleUntil := d.cluster.Now() + d.scenario.Settings.RequestTimeout
	leads := func() bool { return d.cluster.Partition(p).Leader == b }
	read := request(history.FinalRead, d.finalReaders[0], p)
	read.Broker = b
	for d.err == nil {
		if b != 0 && d.awaitWhole(p, deadline) && !leads() {
			d.moveLeader(p, b)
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
	read := request(history.FinalRead, d.finalReaders[0], p)
	if inFlight := d.timeInFlight(); inFlight > 0 { // What is sent with acks=0 meanwhile would be missed in its turn.
		d.traffic.hold(true)
		defer d.traffic.hold(false)
		d.sleep(inFlight)
	}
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
