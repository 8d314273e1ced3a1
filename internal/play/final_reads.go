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

// finalReads reads every partition in full at the end of a run, from each replica as leader in turn.
type finalReads struct {
	*Driver
	// readers are the consumers that do so. The script's own is often the only one.
	readers []history.ClientID
}

// plan leaves out the script's reader if a final read may come in mid-script, and so would move its position.
func (f *finalReads) plan(driver *Driver) {
	f.Driver, f.readers = driver, f.readers[:0]
	wanted := 1
	if f.traits.Simulated {
		wanted += (f.scenario.Settings.PartitionCount() - 1) / partitionsPerReader
	}
	has := func(do scenario.Action) bool {
		return slices.ContainsFunc(f.scenario.Steps, func(step scenario.Step) bool { return step.Do == do })
	}
	if !has(scenario.DeleteTopic) || !has(scenario.Read) {
		f.readers = append(f.readers, f.reader)
	}
	for len(f.readers) < wanted {
		f.readers = append(f.readers, history.ClientID(len(f.clients)))
		f.clients = append(f.clients, cluster.Client{Acks: f.scenario.Settings.Acks})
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

func (f *finalReads) planTour(p history.Partition, marker history.Value, healBy time.Duration) tour {
	// A replica can drop out once more, for a fault whose news was late. It gets a second deadline.
	whole := f.awaitWhole(p, healBy) || marker != 0 && f.awaitWhole(p, f.deadline())
	t := tour{partition: p, marker: marker, leaders: []history.BrokerID{0}, recovered: whole}
	if f.traits.MovesLeaders && marker != 0 && whole {
		state := f.cluster.Partition(p)
		t.leaders = slices.Clone(state.Replicas)
		if i := slices.Index(t.leaders, state.Leader); i > 0 {
			t.leaders[0], t.leaders[i] = t.leaders[i], t.leaders[0]
		}
	}
	return t
}

// readAll reads every partition from its first leader, then every one from its second, and so on.
func (f *finalReads) readAll(markers []history.Value, healBy time.Duration) {
	var tours []tour
	turns := 0
	for p := range history.Partition(len(markers)) {
		if !f.cluster.Partition(p).Deleted {
			tours = append(tours, f.planTour(p, markers[p], healBy))
			turns = max(turns, len(tours[len(tours)-1].leaders))
		}
	}
	for turn := range turns {
		if len(tours) > 1 && f.traits.Simulated { // Real brokers take one command at a time.
			f.moveLeaders(tours, turn)
		}
		for together := range slices.Chunk(tours, len(f.readers)) {
			f.readTogether(together, turn)
		}
	}
	for _, t := range tours {
		if !t.recovered && f.err == nil {
			f.facts.Unrecovered = append(f.facts.Unrecovered, t.partition)
		}
	}
}

// readTogether gives each partition one try with a reader of its own, and leaves those that need more to readFrom.
func (f *finalReads) readTogether(tours []tour, turn int) {
	var tries [scenario.MaxPartitions/partitionsPerReader + 1]int // 0 for none, as no read comes first in a history
	for i, t := range tours {
		if len(tours) > 1 && turn < len(t.leaders) && t.marker != 0 && f.err == nil {
			read := request(history.FinalRead, f.readers[i], t.partition)
			read.Broker = t.leaders[turn]
			tries[i] = f.submit(read)
		}
	}
	for i, t := range tours {
		if tries[i] == 0 {
			continue
		}
		if op := f.awaitOutcome(tries[i]); op.Return != history.Never && !Holds(op.Records, t.marker) {
			demote(op)
			tries[i] = 0
		}
	}
	for i := range tours {
		switch t := &tours[i]; {
		case tries[i] != 0:
			t.recovered = t.recovered && f.op(tries[i]).Outcome == history.OK
		case turn < len(t.leaders):
			t.recovered = f.readFrom(t.partition, t.leaders[turn], t.marker) && t.recovered
		}
	}
}

// moveLeaders saves readFrom from waiting for each partition's move in turn.
func (f *finalReads) moveLeaders(tours []tour, turn int) {
	moved := false
	for _, t := range tours {
		state := f.cluster.Partition(t.partition)
		if turn < len(t.leaders) && t.leaders[turn] != 0 && t.leaders[turn] != state.Leader && Whole(state) {
			f.moveLeader(t.partition, t.leaders[turn])
			moved = true
		}
	}
	if moved {
		f.sleep(f.scenario.Settings.ReplicaFetchBackoff + f.scenario.Settings.ReplicaFetchWait)
	}
}

func (f *finalReads) moveLeader(p history.Partition, b history.BrokerID) {
	if f.err == nil {
		f.err = f.cluster.Apply(cluster.Action{Do: scenario.MoveLeader, Target: scenario.Brokers(b), Partition: p})
	}
}

// readFrom makes a broker the leader, unless it is 0, and reads the whole
// partition. Of its attempts, the history keeps the last. A read that lacks the
// marker is tried again for a while, as it may only be stale.
func (f *finalReads) readFrom(p history.Partition, b history.BrokerID, marker history.Value) bool {
	deadline, pause := f.deadline(), 20*time.Millisecond
	staleUntil := f.cluster.Now() + f.scenario.Settings.RequestTimeout
	leads := func() bool { return f.cluster.Partition(p).Leader == b }
	read := request(history.FinalRead, f.readers[0], p)
	read.Broker = b
	for f.err == nil {
		if b != 0 && f.awaitWhole(p, deadline) && !leads() {
			f.moveLeader(p, b)
			f.await(f.cluster.Now()+f.scenario.Settings.SessionTimeout, leads)
			f.sleep(pause)
		}
		op := f.awaitOutcome(f.submit(read))
		served, now := op.Outcome == history.OK, f.cluster.Now()
		fresh := served && (Holds(op.Records, marker) || now >= staleUntil)
		if fresh || marker == 0 || op.Return == history.Never || now >= deadline {
			return served
		}
		demote(op)
		f.sleep(pause)
		pause = min(2*pause, time.Second)
	}
	return false
}

// demote keeps what a final read saw that may have been stale, as a poll from the start.
func demote(read *history.Op) {
	read.Kind, read.Broker, read.Link = history.Poll, 0, history.Reassigned
}

// beforeDeletion makes the final read of a partition that is about to go, or else an earlier loss
// would go with it. Faults may be in force, so only an answer from the present leader's epoch counts.
func (f *finalReads) beforeDeletion(p history.Partition) {
	deadline := f.cluster.Now() + f.scenario.Settings.RequestTimeout
	read := request(history.FinalRead, f.readers[0], p)
	if inFlight := f.timeInFlight(); inFlight > 0 { // What is sent with acks=0 meanwhile would be missed in its turn.
		f.traffic.Hold(true)
		defer f.traffic.Hold(false)
		f.sleep(inFlight)
	}
	for f.err == nil && !f.cluster.Partition(p).Deleted && f.cluster.Now() < deadline {
		if asked := *f.cluster.Partition(p); asked.Leader != 0 {
			read.Broker = asked.Leader
			op := f.awaitOutcome(f.submit(read))
			current := f.cluster.Partition(p).Epoch == asked.Epoch && (op.Epoch == asked.Epoch || op.Epoch == history.NoEpoch)
			if op.Return == history.Never || op.Outcome == history.OK && current {
				return
			}
			demote(op)
		}
		f.sleep(500 * time.Millisecond)
	}
}
