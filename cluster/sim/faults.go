package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cluster/hazard"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

func (w *world[M]) Apply(a cluster.Action) error {
	if w.lacks(a.Do) {
		return unsupported(a.Do)
	}
	return w.carryOut(&a, +1)
}

func (w *world[M]) Cure(a cluster.Action) error { return w.carryOut(&a, -1) }

func unsupported(a scenario.Action) error { return fmt.Errorf("%s: %w", a, cluster.ErrUnsupported) }

// lacks reports whether an action needs something that the system does not have.
func (w *world[M]) lacks(a scenario.Action) bool {
	s := w.system
	return a.IsOperation() && !s.Operations ||
		a.IsHazard() && !slices.Contains(s.Hazards.Faults(), a) ||
		a.IsCommand() && s.Controller == nil ||
		a == scenario.MoveLeader && s.Controller == nil && !s.MovesLeaders ||
		a == scenario.Strand && s.IsRequest == nil
}

// carryOut starts (+1) or cures (-1) an action.
func (w *world[M]) carryOut(a *cluster.Action, sign int16) (err error) {
	defer w.recoverCrash(&err) // System.Records and System.Describe may run.
	if a.Do == scenario.DeleteTopic {
		w.showOverwrittenInTopic(a.Partition)
	}
	switch {
	case a.Do.IsCommand(), a.Do == scenario.MoveLeader && w.system.Controller != nil && !w.isVoter(a):
		w.command(&w.nodes[ControllerID], Command, *a)
	case w.isVoter(a) && sign > 0:
		w.applyToVoter(a)
	case w.isVoter(a):
		w.cureVoter(a)
	default:
		err = w.affect(&w.nodes[a.Target.First()], a, sign) // the controller, when no broker is named
	}
	if err == nil && w.quorum != nil {
		w.tellQuorum(*a, sign)
	}
	return err
}

// affect has the effect of each fault (+1) and of its cure (-1). It names them all, so that a new one cannot pass for another.
func (w *world[M]) affect(n *Env[M], a *cluster.Action, sign int16) error {
	switch starts := sign > 0; a.Do {
	case scenario.Pause, scenario.Stop, scenario.Kill, scenario.PowerLoss, scenario.Wipe, scenario.DropDisk, scenario.FillDisk:
		switch {
		case !starts:
			w.revive(n)
		case a.Do == scenario.Pause:
			n.paused = true
		default:
			w.takeDown(n, a)
		}
	case scenario.Cut, scenario.Stall, scenario.Slow, scenario.Reset:
		w.impair(a, sign)
	case scenario.Strand:
		w.strand(a, sign)
	case scenario.Drop, scenario.Duplicate, scenario.Reorder:
		w.disturb(a, sign)
	case scenario.MoveLeader:
		w.command(n, Command, *a)
	case scenario.SlowDisk:
		n.slowBy += time.Duration(sign) * a.Delay
		if !starts {
			w.speedUpDisk(n)
		}
	case scenario.FailDisk:
		if starts {
			w.failDisk(n, a)
		} else {
			w.mendDisk(n, a)
		}
	case scenario.FlipBit:
		if n.disk.flipBit() {
			w.mark(hazard.Mark(a.Do), a.Partition, history.BrokerID(n.id))
			w.inspect(n)
		}
	case scenario.FailWrites:
		n.failsWrites += int(sign)
	case scenario.FailSyncs:
		n.failsSyncs += int(sign)
	case scenario.NoSpace:
		n.full += int(sign)
	case scenario.Drift:
		w.setDrift(n, a.Rate*scenario.Rate(max(sign, 0)))
		w.hitOnce(n, a.Do)
	case scenario.Jump:
		n.skewed().offset += a.Jump * time.Duration(sign)
		w.hitOnce(n, a.Do)
	case scenario.Act:
		if n.node != nil {
			w.mark(hazard.Mark(a.Name), a.Partition, history.BrokerID(n.id))
			w.command(n, Command, *a)
		}
	default:
		return unsupported(a.Do)
	}
	return nil
}

// revive lets a process go on, or start again.
func (w *world[M]) revive(n *Env[M]) {
	n.paused, n.heldDown = false, false
	w.scheduleWake(n)
	w.scheduleBoot(n)
}

// command hands a node an event from outside the network.
func (w *world[M]) command(n *Env[M], kind EventKind, a cluster.Action) {
	if n.node != nil {
		index, p := w.newParcel(n.id, n.id, kind)
		p.Action = &a
		w.postpone(n, parcelKey(0, index))
	}
}

func (w *world[M]) takeDown(n *Env[M], a *cluster.Action) {
	n.paused, n.heldDown, n.bootAt = false, true, 0
	if a.Do == scenario.DropDisk {
		n.volumes.holding(a.Partition).drop = true
	}
	switch {
	case a.Do == scenario.FillDisk:
		w.command(n, Command, *a)
		return
	case (a.Do == scenario.Stop || a.Do == scenario.DropDisk) && w.system.GracefulStop && n.id != ControllerID:
		w.command(n, Shutdown, *a)
		return
	}
	if n.node != nil && n.wroteAt >= w.now && n.wroteAt > 0 {
		w.mark(hazard.Mark(hazard.CrashPoint), a.Partition, history.BrokerID(n.id))
	}
	n.poweredOff = n.poweredOff || a.Do == scenario.PowerLoss
	w.exit(n)
	switch a.Do {
	case scenario.Stop:
		n.disk.flush()
	case scenario.PowerLoss:
		n.disk.losePower(a)
	case scenario.Wipe:
		n.disk.wipe()
		if n.volumes != nil {
			n.volumes.renew()
		}
	}
	w.inspect(n)
}

// exit ends a process, leaving its page cache as it is.
func (w *world[M]) exit(n *Env[M]) {
	wasBlocked := n.blocked()
	n.clock = w.now
	if n.node == nil {
		return
	}
	w.tellDue(n)
	n.reports = nil
	n.disk.interrupt()
	for i := range w.parcels {
		switch p := &w.parcels[i]; {
		case p.From != n.id:
		case p.Kind == Disconnected:
			p.departs = min(p.departs, w.now)
		case p.departs > w.now || p.action != nil:
			p.cancelled = true
		}
	}
	if wasBlocked { // The next life must not queue behind what this one never did.
		n.wakeAt = 0
		w.retime()
	}
	for _, k := range n.backlog {
		if !k.isTimer() {
			w.release(k.parcel())
		}
	}
	n.node, n.ready, n.timers, n.backlog = nil, false, n.timers[:0], n.backlog[:0]
	n.beliefs = n.beliefs[:0]
	n.life++
	n.wroteAt = 0
	n.endLife()
	for peer := range NodeID(len(w.nodes)) {
		for channel := range channels {
			w.resetConnection(n.id, peer, channel, !n.poweredOff && n.host.rand.OneIn(2))
		}
	}
	w.forgetLeader(n)
	w.scheduleBoot(n)
}

// startTime is from well under to about one broker session, so that no schedule can lean on how fast a broker starts.
func startTime(r *rng.Rand) time.Duration {
	return r.LogBetween(200*time.Millisecond, 12800*time.Millisecond)
}

func (w *world[M]) scheduleBoot(n *Env[M]) {
	if n.node == nil && !n.heldDown {
		n.bootAt = ceil(w.now + w.setup.StartDelay + startTime(&n.host.rand))
		w.queue.push(timerKey(n.bootAt, n.id, bootTimer))
	}
}

func (w *world[M]) boot(n *Env[M]) {
	wasOff := n.poweredOff
	w.current, n.clock, n.bootAt, n.poweredOff = n.id, w.now, 0, false
	if w.now > 0 && int(n.id) <= w.servers {
		for peer := range NodeID(len(w.nodes)) {
			for channel := range channels {
				if wasOff { // Only now do its peers learn that their connections are dead.
					w.resetConnection(n.id, peer, channel, false)
				}
				out := w.link(n.id, peer, channel)
				out.sending = max(out.floor, w.link(peer, n.id, channel).floor)
			}
		}
	}
	if n.volumes != nil {
		n.volumes.maintain()
		n.dirty = true
	}
	if w.setup.Trace != nil && (n.id != ControllerID || w.system.Controller != nil) {
		w.setup.Trace(w.now, w.name(n.id)+" starts")
	}
	switch {
	case int(n.id) > w.servers:
		n.node = w.system.Client(n, w.setup.Clients[int(n.id)-w.servers-1])
	case n.id != ControllerID:
		n.node = w.system.Server(n)
	case w.system.Controller != nil:
		n.node = w.system.Controller(n)
	}
	if w.system.Invariant != nil && w.now > 0 {
		w.checkInvariant(n)
	}
}
