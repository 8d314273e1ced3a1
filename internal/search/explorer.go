package search

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cluster/hazard"
	"github.com/ackcheck/ackcheck/internal/draw"
	"github.com/ackcheck/ackcheck/internal/kafka/standing"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/scenario"
)

// explorer makes one scenario after another. Some are drawn afresh. Most play an
// earlier one up to a situation that was new, and go on differently from there.
type explorer struct {
	draw.Drawer
	*Options
	template  *scenario.Scenario
	corpus    corpus
	runs      int
	partition history.Partition
	// The latest scenario has its first steps, as many as inherited, from parent.
	parent    *descent
	inherited int
}

// part is one idea of the search. A benchmark takes each away, to measure what it adds.
type part int

const (
	corpusPart part = iota + 1
	invariantsPart
	holdPart
	weatherPart
	splicePart
	swarmPart
)

func (o *Options) uses(p part) bool { return o.without != p }

var stockTactics = nemesis.Stock()

func newExplorer(seed uint64, template *scenario.Scenario, traits cluster.Traits, o *Options) *explorer {
	layout := draw.Layout{
		Voters: template.Settings.Voters(), Brokers: template.Settings.BrokerCount(), LogDirs: template.Settings.LogDirs, Operations: template.Operations,
	}
	for _, zone := range template.Settings.ZoneList() {
		layout.Zones = append(layout.Zones, zone.Target())
	}
	return &explorer{
		Drawer:  draw.Drawer{Rand: rng.New(seed), Traits: traits, Class: template.Faults, Layout: layout},
		Options: o, template: template,
		corpus: corpus{favourites: traits.Marks, leads: map[uint64]*lead{}, byTrait: map[trait]*shelf{}},
	}
}

func (e *explorer) next() (*scenario.Scenario, error) {
	s := *e.template
	e.runs++
	e.Swarm(e.uses(swarmPart) && e.Percent(40))
	if e.afresh() {
		s.Seed, s.Workload = draw.Seed(&e.Rand), e.workload()
		e.begin(nil, history.Partition(e.N(s.Settings.PartitionCount())))
		if err := e.schedule(); err != nil {
			return nil, err
		}
	} else {
		l, odd := e.corpus.pick(&e.Rand)
		s.Seed, s.Workload = l.way.seed, l.way.workload
		e.follow(l, odd)
	}
	e.linger()
	s.Steps = e.finished()
	return &s, nil
}

// afresh is mostly true at first, while there is little to build on. Without
// a controller there is less to tell situations by, so it stays so more often.
func (e *explorer) afresh() bool {
	share := 12
	if !e.Traits.Controller {
		share = 40
	}
	if hazard.Any(&e.Traits.Hazards) { // They have many more beginnings to try.
		share = 70
	}
	return len(e.corpus.shelves) == 0 || !e.uses(corpusPart) || e.Percent(share) || e.N(e.runs) < 12
}

func (e *explorer) workload() scenario.Workload {
	w := e.template.Workload
	if w == (scenario.Workload{}) {
		w = e.Workload(e.template.Settings.PartitionCount())
		if len(e.Workloads) > 0 && e.OneIn(2) {
			w.Custom = rng.Pick(&e.Rand, e.Workloads...).Name()
		}
	}
	return w
}

func (e *explorer) begin(steps []scenario.Step, p history.Partition) {
	topic, _ := e.template.Settings.Locate(p)
	e.Steps, e.partition, e.RF, e.Lossy = e.Steps[:0], p, topic.RF, scenario.MaxSteps
	e.Replicas = scenario.Brokers(e.template.Settings.Replicas(p)...)
	e.parent, e.inherited = nil, len(steps)
	if e.Class.Budgeted() {
		e.Lossy = max(e.template.Lossy, 1)
	}
	for _, step := range steps {
		e.Add(step)
	}
}

// finished returns the steps, without any fault that the back end lacks, or any command that gives too much up.
func (e *explorer) finished() []scenario.Step {
	steps := slices.Clone(e.Steps)
	for i := range steps {
		s := &steps[i]
		s.Partition = e.partition
		if s.Do.IsFault() && !e.Traits.Supports(s.Do) || e.Operations && !e.keepsPromise(steps[:i], s) {
			*s = scenario.Step{Do: scenario.Wait, When: s.When, Within: s.Within, After: s.After}
		}
		if s.Do == scenario.Send {
			s.Record = "r" + strconv.Itoa(i)
		}
		s.Optional, s.Partition = true, e.partition
	}
	return steps
}

// keepsPromise holds a command to the promise, whichever of the earlier ones have taken effect.
// Where nothing is promised it must lower nothing, or a loss would be that of other settings.
func (e *explorer) keepsPromise(earlier []scenario.Step, step *scenario.Step) bool {
	if step.Do != scenario.Set && step.Do != scenario.Reassign {
		return true
	}
	outlook, lossy := play.NewOutlook(&e.template.Settings, e.partition), max(e.template.Lossy, 1)
	whole, minISR := outlook.Promise(e.Class, lossy), outlook.MinISR()
	for i := range earlier {
		if earlier[i].Do == scenario.Reassign {
			outlook = outlook.After(&earlier[i])
		}
	}
	outlook = outlook.After(step)
	if !whole.Committed {
		return outlook.MinISR() >= minISR && (step.Do == scenario.Set || len(step.Replicas.IDs()) >= e.RF)
	}
	return play.Weaker(whole, outlook.Promise(e.Class, lossy)) == whole
}

// schedule draws from the user's tactics as often as from all the stock ones.
func (e *explorer) schedule() error {
	e.Add(scenario.Step{Do: scenario.Wait, After: e.Moment()})
	if e.uses(weatherPart) {
		e.Weather()
	}
	calm := len(e.Steps)
	for first := true; first || e.OneIn(5); first = false {
		tactics, own := stockTactics, len(e.Tactics) > 0 && e.OneIn(2)
		if own {
			tactics = e.Tactics
		}
		tactic := rng.Pick(&e.Rand, tactics...)
		from := len(e.Steps)
		brief := nemesis.Brief{Seed: e.Uint64(), RF: e.RF, Class: e.Class, Lossy: e.Lossy, Traits: e.Traits}
		brief.Replicas, brief.Zones, brief.Voters = e.Replicas, e.Zones, e.Voters
		brief.Brokers, brief.LogDirs, brief.Operations = e.Brokers, e.LogDirs, e.Operations
		for _, step := range tactic.Steps(brief) {
			e.Add(step)
		}
		if own {
			if err := e.check(from); err != nil {
				return fmt.Errorf("the tactic %T: %w", tactic, err)
			}
		} else if first {
			e.hastenFirstFault(calm)
		}
	}
	return nil
}

// check holds a user's steps to the class and the back end.
func (e *explorer) check(from int) error {
	for i := from; i < len(e.Steps); i++ {
		switch step := &e.Steps[i]; {
		case step.Do.IsFault() && !e.Traits.Supports(step.Do):
			return fmt.Errorf("%s: %w", step.Do, cluster.ErrUnsupported)
		case !step.Expect.IsZero():
			return errors.New("a drawn step cannot expect anything")
		}
	}
	s := *e.template
	s.Steps = e.finished()
	return s.Validate()
}

// hastenFirstFault lets it fire without luck, since a run in which nothing fires proves nothing.
func (e *explorer) hastenFirstFault(from int) {
	i := slices.IndexFunc(e.Steps[from:], func(s scenario.Step) bool { return s.Do.IsFault() })
	if i < 0 {
		return
	}
	i += from
	first := &e.Steps[i]
	first.When, first.Within = scenario.Condition{}, scenario.Span{}
	if role := first.Target.Role; role == scenario.RoleOutOfSync || role == scenario.RoleEligible || role == scenario.RoleLastLeader || role == scenario.RoleSpare {
		first.Target = e.Role(scenario.RoleReplica)
	}
	if e.RF == 1 && !first.Do.IsLossy() { // There is no follower to aim at, or to be cut from.
		e.Steps = slices.Insert(e.Steps, i, scenario.Step{Do: scenario.Pause, Target: draw.Leader, For: e.Span()})
	}
}

// linger lets the last fault take effect before the run heals.
func (e *explorer) linger() {
	e.Add(scenario.Step{Do: scenario.Wait, After: rng.Weighted[scenario.Span]{{4, e.Moment()}, {3, draw.Sessions(130)}, {2, draw.Lags(160)}}.Pick(&e.Rand)})
}

// follow plays a lead, and then does something about the odd replica there.
func (e *explorer) follow(l *lead, odd history.BrokerID) {
	e.begin(l.way.steps(l.Step), l.Partition)
	e.parent = l.way
	e.Add(scenario.Step{Do: scenario.Wait, When: l.When})
	victim := e.Role(scenario.RoleReplica)
	if odd != 0 {
		victim = scenario.Target{Nodes: scenario.Brokers(odd)}
	}
	switch {
	case play.BreaksInvariant(l.When.Mark) && e.Percent(85):
		e.Finish(victim, l.Standings[odd]&standing.Down != 0)
	case (l.When.Mark == cluster.MarkWrite || l.When.Mark == cluster.MarkTruncate) && e.Percent(70):
		e.PlanCure(e.Add(e.Crash(victim)))
		e.Strike(victim)
	case e.uses(splicePart) && e.Percent(8):
		e.splice()
	default:
		if e.uses(holdPart) && e.Percent(80) {
			e.Hold(victim, l.Standings[odd]&(standing.Leads|standing.Proposed) != 0)
		}
		e.Strike(victim)
	}
}

// splice goes on as another run did after a lead of its own.
func (e *explorer) splice() {
	other, _ := e.corpus.pick(&e.Rand)
	for _, step := range other.way.steps(other.way.len())[other.Step:] {
		if !step.Do.IsLossy() || e.Lossy > 0 {
			e.Add(step)
		}
	}
}

func (e *explorer) descentOf(s *scenario.Scenario) *descent {
	return &descent{s.Seed, s.Workload, e.parent, e.inherited, slices.Clone(s.Steps[e.inherited:])}
}

// learn takes note of what a scenario from next reached.
func (e *explorer) learn(f *play.Facts) {
	spentAt, lossy := history.Never, max(e.template.Lossy, 1)
	for i := 0; e.Class.Budgeted() && i < len(f.Faults) && lossy > 0; i++ {
		if f.Faults[i].Do.IsLossy() {
			lossy--
		}
		if lossy == 0 {
			spentAt = f.Faults[i].From
		}
	}
	way := e.descentOf(f.Scenario)
	for i := range f.Sightings {
		s := &f.Sightings[i]
		if s.Partition == e.partition && s.Step >= e.inherited && (e.uses(invariantsPart) || !play.BreaksInvariant(s.When.Mark)) {
			e.corpus.offer(way, s, s.At >= spentAt, !e.Traits.Controller)
		}
	}
}
