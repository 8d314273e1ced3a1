package play

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/relay"
	"github.com/ackcheck/ackcheck/scenario"
)

// Guests are clients outside the run, such as a user's program. The scenario must send nothing itself.
type Guests interface {
	// Admit is called once the cluster is up.
	Admit(c cluster.Cluster) error
	// News returns what has been overheard since the last call.
	News() []relay.Note
	// Enough reports whether to heal now, with so many steps played.
	Enough(steps int) bool
	// Gone reports whether they will write no more.
	Gone() bool
	// Testimony is asked for after the final reads.
	Testimony() relay.Testimony
}

// guestPoll is how often the driver asks after the guests.
const guestPoll = 200 * time.Millisecond

// hostGuests plays the schedule from their first acknowledged write on.
func (d *Driver) hostGuests() {
	guests := d.options.Guests
	d.lastValue, d.overheard = relay.OwnValues, map[history.Value]int{}
	if d.err = guests.Admit(d.cluster); d.err != nil {
		return
	}
	d.awaitGuests(func() bool { return d.guestAcked || guests.Gone() })
	if d.facts.StartedAt = d.cluster.Now(); d.guestAcked {
		d.player.proceed()
		d.awaitGuests(func() bool { return d.player.done() || guests.Enough(d.player.next) })
	}
}

// seeGuestsOff lets them finish on a healed cluster, so that the final reads come after their last write.
func (d *Driver) seeGuestsOff() {
	if guests := d.options.Guests; guests != nil {
		d.awaitGuests(guests.Gone)
		d.overhear()
	}
}

func (d *Driver) awaitGuests(done func() bool) {
	for d.err == nil && !done() {
		now := d.cluster.Now()
		d.turn(now, now+guestPoll)
	}
}

func (d *Driver) overhear() {
	for _, note := range d.options.Guests.News() {
		if !note.Ended {
			d.overheard[note.First] = len(d.facts.History.Ops)
			for i := range history.Value(note.Count) {
				op := d.record(history.Send)
				op.Client, op.Partition, op.Acks, op.Value = note.Client, note.Partition, note.Acks, note.First+i
			}
			continue
		}
		first := d.overheard[note.First]
		for i := range note.Count {
			op := d.op(first + i)
			if op.Note = note.Error; note.Outcome != history.OK {
				continue // A retry may still succeed.
			}
			if op.Outcome, op.Return = history.OK, d.cluster.Now(); note.Offset >= 0 {
				op.Offset = note.Offset + history.Offset(i)
			}
			d.note(Entry{Kind: Sent, Partition: op.Partition, Index: first + i})
		}
		if note.Outcome == history.OK {
			d.guestAcked = true
			d.player.acknowledged(note.Client, note.Partition)
		}
	}
}

// takeTestimony has the run judged by the settings that the guests really used, and by the steps that were reached.
func (d *Driver) takeTestimony() {
	if d.options.Guests == nil || d.err != nil {
		return
	}
	f, s := &d.facts, *d.scenario
	f.Guests, f.Scenario = new(d.options.Guests.Testimony()), &s
	if n := d.player.next; !slices.ContainsFunc(s.Steps[n:], required) {
		s.Steps, f.Steps, f.Found = s.Steps[:n], f.Steps[:n], f.Found[:n]
	}
	for i := d.player.next; i < len(f.Steps); i++ {
		f.Steps[i].Skipped = true
	}
	for _, acks := range [...]history.Acks{history.AcksAll, history.AcksLeader, history.AcksNone} {
		if slices.Contains(f.Guests.Acks, acks) { // The weakest decides.
			idempotent := f.Guests.Idempotent && acks == history.AcksAll
			_ = s.Settings.Set("acks", acks.String()) // Both values are valid.
			_ = s.Settings.Set("enable.idempotence", strconv.FormatBool(idempotent))
		}
	}
}

func required(step scenario.Step) bool { return !step.Optional }

// guestName is a record's value if the program printed it, and otherwise its place among those sent.
func guestName(g *relay.Testimony, v history.Value) string {
	if v < 1 || int(v) > len(g.Payloads) {
		return "ackcheck's own record"
	}
	if i := slices.IndexFunc(g.Claims, func(c relay.Claim) bool { return c.Payload == g.Payloads[v-1] }); i >= 0 {
		return fmt.Sprintf("%.20q", g.Claims[i].Text)
	}
	return fmt.Sprint("#", v)
}
