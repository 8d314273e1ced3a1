package search

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/draw"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/scenario"
	"github.com/ackcheck/ackcheck/workloads"
)

// explorer makes one scenario after another. About half are drawn afresh. The
// others replay an earlier one up to a moment that no run had reached before,
// and strike there: a rare mark gets as much attention as a common one.
type explorer struct {
	draw.Drawer
	template  *scenario.Scenario
	tactics   []nemesis.Tactic
	workloads []workloads.Workload
	partition history.Partition
	seen      map[uint64]bool
	leads     []leads
}

// leads are the known ways to one mark.
type leads struct {
	mark  string
	paths []path
}

type path struct {
	scenario *scenario.Scenario
	play.Sighting
}

// maxDrawnSteps keeps schedules that are built on each other from growing without end.
const maxDrawnSteps = 24

var stockTactics = nemesis.Stock()

// newExplorer takes the tactics and workloads to draw from besides the stock ones.
func newExplorer(seed uint64, template *scenario.Scenario, traits cluster.Traits, tactics []nemesis.Tactic, custom []workloads.Workload) *explorer {
	return &explorer{
		template: template, tactics: tactics, workloads: custom, seen: map[uint64]bool{},
		Drawer: draw.Drawer{Rand: rng.New(seed), Traits: traits, Class: template.Faults},
	}
}

func (e *explorer) next() (*scenario.Scenario, error) {
	var s scenario.Scenario
	if len(e.leads) > 0 && e.OneIn(2) {
		s = e.followLead()
	} else {
		s = *e.template
		s.Seed = draw.Seed(&e.Rand)
		s.Workload = e.workload()
		e.begin(nil, history.Partition(e.N(s.Settings.PartitionCount())))
		if err := e.schedule(); err != nil {
			return nil, err
		}
	}
	e.linger()
	s.Steps = e.finished()
	return &s, nil
}

func (e *explorer) workload() scenario.Workload {
	w := e.template.Workload
	if w == (scenario.Workload{}) {
		w = e.Workload(e.template.Settings.PartitionCount())
		if len(e.workloads) > 0 && e.OneIn(2) {
			w.Custom = rng.Pick(&e.Rand, e.workloads...).Name()
		}
	}
	return w
}

func (e *explorer) begin(steps []scenario.Step, p history.Partition) {
	topic, _ := e.template.Settings.Locate(p)
	e.Steps, e.partition, e.RF, e.Lossy = e.Steps[:0], p, topic.RF, scenario.MaxSteps
	if e.Class.Budgeted() {
		e.Lossy = max(e.template.Lossy, 1)
	}
	for _, step := range steps {
		e.Add(step)
	}
}

// finished returns the steps, without any fault that the back end lacks.
func (e *explorer) finished() []scenario.Step {
	steps := slices.Clone(e.Steps)
	for i := range steps {
		s := &steps[i]
		if s.Do.IsFault() && !e.Traits.Supports(s.Do) {
			*s = scenario.Step{Do: scenario.Wait, When: s.When, Within: s.Within, After: s.After}
		}
		s.Optional, s.Partition = true, e.partition
	}
	return steps
}

// schedule draws from the user's tactics as often as from all the stock ones.
func (e *explorer) schedule() error {
	e.Add(scenario.Step{Do: scenario.Wait, After: e.Moment()})
	for first := true; first || e.OneIn(5); first = false {
		tactics, own := stockTactics, len(e.tactics) > 0 && e.OneIn(2)
		if own {
			tactics = e.tactics
		}
		tactic := rng.Pick(&e.Rand, tactics...)
		from := len(e.Steps)
		for _, step := range tactic.Steps(nemesis.Brief{Seed: e.Uint64(), RF: e.RF, Class: e.Class, Lossy: e.Lossy, Traits: e.Traits}) {
			e.Add(step)
		}
		if own {
			if err := e.check(from); err != nil {
				return fmt.Errorf("the tactic %T: %w", tactic, err)
			}
		} else if first {
			e.hastenFirstFault()
		}
	}
	return nil
}

// check holds a user's steps to the class and the back end. It gives each of their records a name of its own.
func (e *explorer) check(from int) error {
	for i := from; i < len(e.Steps); i++ {
		switch step := &e.Steps[i]; {
		case step.Do.IsFault() && !e.Traits.Supports(step.Do):
			return fmt.Errorf("%s: %w", step.Do, cluster.ErrUnsupported)
		case !step.Expect.IsZero():
			return errors.New("a drawn step cannot expect anything")
		case step.Do == scenario.Send:
			step.Record = "r" + strconv.Itoa(i)
		}
	}
	s := *e.template
	s.Steps = e.finished()
	return s.Validate()
}

// hastenFirstFault lets it fire without luck, since a run in which nothing fires proves nothing.
func (e *explorer) hastenFirstFault() {
	i := slices.IndexFunc(e.Steps, func(s scenario.Step) bool { return s.Do.IsFault() })
	if i < 0 {
		return
	}
	first := &e.Steps[i]
	first.When, first.Within = scenario.Condition{}, scenario.Span{}
	if role := first.Target.Role; role == scenario.RoleOutOfSync || role == scenario.RoleEligible || role == scenario.RoleLastLeader {
		first.Target = e.Role(scenario.RoleReplica)
	}
	if e.RF == 1 && !first.Do.IsLossy() { // There is no follower to aim at, or to be cut from.
		e.Steps = slices.Insert(e.Steps, i, scenario.Step{Do: scenario.Pause, Target: draw.Leader, For: e.Span()})
	}
}

// linger lets the last fault take effect before the run heals.
func (e *explorer) linger() {
	e.Add(scenario.Step{Do: scenario.Wait, After: rng.Weighted[scenario.Span]{{2, e.Moment()}, {1, draw.Sessions(130)}}.Pick(&e.Rand)})
}

func (e *explorer) followLead() scenario.Scenario {
	paths := e.leads[e.N(len(e.leads))].paths
	favourite := cluster.MarkExposed
	if len(e.Traits.Marks) > 0 && !e.OneIn(3) {
		favourite = rng.Pick(&e.Rand, e.Traits.Marks...)
	}
	if i := slices.IndexFunc(e.leads, func(l leads) bool { return l.mark == favourite }); i >= 0 && !e.OneIn(3) {
		paths = e.leads[i].paths
	}
	from := paths[max(e.N(len(paths)), e.N(len(paths)))] // Newer ones go deeper.
	e.begin(from.scenario.Steps[:from.Step], from.Partition)
	e.Add(scenario.Step{Do: scenario.Wait, When: from.When})
	if e.OneIn(5) {
		e.Churn()
	} else {
		e.Pounce()
	}
	return *from.scenario
}

// learn takes note of what a scenario from next reached.
func (e *explorer) learn(f *play.Facts) {
	for _, sighting := range f.Sightings {
		if e.seen[sighting.Situation] || sighting.Step > maxDrawnSteps || sighting.Partition != e.partition {
			continue
		}
		e.seen[sighting.Situation] = true
		i := slices.IndexFunc(e.leads, func(l leads) bool { return l.mark == sighting.When.Mark })
		if i < 0 {
			i, e.leads = len(e.leads), append(e.leads, leads{mark: sighting.When.Mark})
		}
		e.leads[i].paths = append(e.leads[i].paths, path{f.Scenario, sighting})
	}
}
