// Package nemesis makes fault schedules, aims and times their steps during a
// run, and shrinks the ones that fail. It never knows which verdict is expected.
package nemesis

import (
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// Move is something for the driver to do.
type Move struct {
	// Step indexes the scenario's step. For a cure, it is the fault's.
	Step   int
	Action cluster.Action
	// Cure ends the fault that Action began.
	Cure bool
	// Skipped says that the step's trigger or target did not come by its deadline.
	Skipped bool
}

// Player plays a scenario's steps against a cluster, which it only looks at.
type Player struct {
	scenario *scenario.Scenario
	cluster  cluster.Cluster
	patience time.Duration

	next     int // the step that is being waited for
	held     bool
	trigger  watch
	deadline time.Duration
	fireAt   time.Duration // Never until the trigger has come
	active   []fault       // oldest first
	moves    []Move
	lastID   int
	due      time.Duration

	partitions []partitionMemory
	subject    history.BrokerID
	sightings  []sighting
	armedAt    int // the first sighting since the step was armed
}

// fault is one that has not been cured.
type fault struct {
	step   int
	action cluster.Action
	until  watch
	cureAt time.Duration // Never until the watch is met
}

// partitionMemory is what the Player remembers of a partition beyond its present state.
type partitionMemory struct {
	leader, lastLeader history.BrokerID
	isr                scenario.Nodes
	changedAt          time.Duration
	config             scenario.TopicConfig
}

// Reset readies the player for a run, keeping its memory. It is held at first.
func (p *Player) Reset(s *scenario.Scenario, c cluster.Cluster, traits cluster.Traits) {
	*p = Player{
		scenario: s, cluster: c, patience: traits.Patience, held: true, due: history.Never,
		active: p.active[:0], moves: p.moves[:0], partitions: p.partitions[:0], sightings: p.sightings[:0],
	}
	for i := range history.Partition(s.Settings.PartitionCount()) {
		state := c.Partition(i)
		p.partitions = append(p.partitions, partitionMemory{leader: state.Leader, isr: state.ISR, config: s.Settings.Effective(i)})
	}
}

// Proceed starts the wait for the next step. The player holds after every step
// that is not a fault, so that the driver can finish it first.
func (p *Player) Proceed() {
	now := p.cluster.Now()
	p.held, p.fireAt, p.armedAt, p.due = false, history.Never, len(p.sightings), now
	if p.next < len(p.scenario.Steps) {
		step := &p.scenario.Steps[p.next]
		p.trigger = watch{Condition: step.When, partition: step.Partition}
		p.deadline = now + p.within(step)
	}
}

func (p *Player) within(step *scenario.Step) time.Duration {
	c := &p.scenario.Settings.Config
	if step.Within.IsZero() {
		return Longest(c) + p.patience
	}
	if step.When.Is == "" {
		return step.Within.Under(c)
	}
	return step.Within.Under(c) + p.patience
}

// Longest returns a time that outlasts every timeout and periodic sweep of a cluster.
func Longest(c *scenario.Config) time.Duration {
	return max(c.LeaderImbalanceInterval, c.UncleanElectionInterval, c.DeliveryTimeout) + 2*c.ReplicaLagTimeMax + 2*c.SessionTimeout
}

// Done reports whether every step has run and every timed cure has come.
func (p *Player) Done() bool {
	return !p.held && p.next == len(p.scenario.Steps) &&
		!slices.ContainsFunc(p.active, func(f fault) bool { return f.cureAt != history.Never })
}

// Due returns when Moves should next be called, unless an observation makes it sooner.
func (p *Player) Due() time.Duration { return p.due }

// Moves returns what is to be done now. The slice is valid until the next call.
func (p *Player) Moves() []Move {
	now := p.cluster.Now()
	p.moves, p.due = p.moves[:0], history.Never
	for i := 0; i < len(p.active); i++ {
		f := &p.active[i]
		step := &p.scenario.Steps[f.step]
		if f.cureAt == history.Never && (step.Until.Is != "" || !step.For.IsZero()) && p.holds(&f.until) {
			f.cureAt = now + step.For.Under(&p.scenario.Settings.Config)
		}
		if p.come(f.cureAt) {
			p.cure(i)
			i--
		}
	}
	if len(p.moves) > 0 {
		p.due = now // The next step must see the cluster as the cures leave it.
	} else if !p.held && p.next < len(p.scenario.Steps) {
		p.tryStep(now)
	}
	return p.moves
}

// Heal cures every fault that is left, and ends the schedule.
func (p *Player) Heal() []Move {
	p.moves, p.held, p.due = p.moves[:0], true, history.Never
	for len(p.active) > 0 {
		p.cure(0)
	}
	p.scenario = nil
	return p.moves
}

// come reports whether a time has come, and otherwise plans to look again then.
func (p *Player) come(t time.Duration) bool {
	if t <= p.cluster.Now() {
		return true
	}
	p.due = min(p.due, t)
	return false
}

func (p *Player) tryStep(now time.Duration) {
	step := &p.scenario.Steps[p.next]
	if p.fireAt == history.Never && p.holds(&p.trigger) {
		after := step.After.Under(&p.scenario.Settings.Config)
		p.fireAt = now + after
		if step.Optional {
			p.deadline = p.fireAt // A drawn step does not wait for its target.
		} else {
			p.deadline += after
		}
	}
	switch {
	case p.come(p.fireAt) && p.fire(step):
	case p.come(p.deadline):
		p.moves = append(p.moves, Move{Step: p.next, Skipped: true})
	default:
		if p.fireAt <= now {
			p.come(now + 100*time.Millisecond) // No event says that a broker has become ready.
		}
		return
	}
	p.next++
	p.Proceed()
	p.held = !p.moves[0].Skipped && !step.Do.IsFault()
}

// fire emits a step's moves, if its target is there.
func (p *Player) fire(step *scenario.Step) bool {
	action := cluster.Action{
		Do: step.Do, Direction: step.Direction, Traffic: step.Traffic, KeepPercent: step.KeepPercent,
		Delay: step.Delay.Under(&p.scenario.Settings.Config), Partition: step.Partition, Setting: step.Setting,
	}
	switch {
	case !step.Optional && !p.obeyed(step):
		return false
	case step.Do == scenario.Set:
		p.noteSetting(step)
		p.moves = append(p.moves, Move{Step: p.next, Action: action})
		return true
	case step.Do == scenario.Cure && !p.cureStep(step):
		return false
	case !step.Do.IsFault():
		p.moves = append(p.moves, Move{Step: p.next, Action: action})
		return true
	}
	target := p.aim(step.Target, step.Partition, p.immune(step.Do))
	if step.Do.OnNetwork() {
		peer := step.Peer
		if peer == (scenario.Target{}) {
			peer.Role = scenario.RoleCluster
		}
		action.Target, action.Peer = target, p.aim(peer, step.Partition, target)
		if target == 0 || action.Peer == 0 {
			return false
		}
		p.inject(step, action)
		return true
	}
	for rest := target; rest != 0; rest &= rest - 1 {
		action.Target = rest & -rest
		p.inject(step, action)
	}
	return target != 0
}

func (p *Player) noteSetting(step *scenario.Step) {
	topic, index := p.scenario.Settings.Locate(step.Partition)
	for i := range topic.Partitions {
		config := &p.partitions[int(step.Partition)-index+i].config
		_ = config.Set(step.Setting.Name, step.Setting.Value) // The scenario was validated.
		config.MinISR = min(config.MinISR, topic.RF)
	}
}

func (p *Player) inject(step *scenario.Step, action cluster.Action) {
	p.lastID++
	action.ID = p.lastID
	p.moves = append(p.moves, Move{Step: p.next, Action: action})
	if action.Do.EndsProcess() {
		p.active = slices.DeleteFunc(p.active, func(f fault) bool { return f.action.Target == action.Target && onProcess(f.action.Do) })
	}
	if action.Do.Lasts() {
		p.active = append(p.active, fault{p.next, action, watch{Condition: step.Until, partition: step.Partition}, history.Never})
	}
}

func onProcess(a scenario.Action) bool { return a == scenario.Pause || a.EndsProcess() }

func (p *Player) cureStep(step *scenario.Step) bool {
	if step.Target == (scenario.Target{}) {
		if len(p.active) > 0 {
			p.cure(0)
		}
		return len(p.moves) > 0
	}
	var troubled scenario.Nodes
	for _, f := range p.active {
		troubled |= f.action.Target
	}
	target := p.aim(step.Target, step.Partition, ^troubled)
	for i := 0; i < len(p.active); i++ {
		if p.active[i].action.Target&target != 0 {
			p.cure(i)
			i--
		}
	}
	return len(p.moves) > 0
}

func (p *Player) cure(i int) {
	p.moves = append(p.moves, Move{Step: p.active[i].step, Action: p.active[i].action, Cure: true})
	p.active = slices.Delete(p.active, i, i+1)
}
