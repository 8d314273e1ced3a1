package nemesis

import (
	"slices"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// Explorer makes one scenario after another. About half are drawn afresh. The
// others replay an earlier one up to a moment that no run had reached before,
// and strike there: a rare mark gets as much attention as a common one.
type Explorer struct {
	template *scenario.Scenario
	workload func(seed uint64) scenario.Workload
	drawer
	seen  map[uint64]bool
	leads []leads
}

// leads are the known ways to one mark.
type leads struct {
	mark  string
	paths []path
}

type path struct {
	scenario *scenario.Scenario
	sighting
}

// maxDrawnSteps keeps schedules that are built on each other from growing without end.
const maxDrawnSteps = 24

// NewExplorer returns an explorer for the settings and the fault class of
// template. It asks workload for the workload of each new scenario.
func NewExplorer(seed uint64, template *scenario.Scenario, traits cluster.Traits, workload func(seed uint64) scenario.Workload) *Explorer {
	return &Explorer{
		template: template, workload: workload, seen: map[uint64]bool{},
		drawer: drawer{Rand: rng.New(seed), traits: traits, class: template.Faults},
	}
}

// Next returns a new scenario.
func (e *Explorer) Next() *scenario.Scenario {
	var s scenario.Scenario
	if len(e.leads) > 0 && e.OneIn(2) {
		s = e.followLead()
	} else {
		s = *e.template
		s.Seed, s.Runs = e.Uint64()>>24, 0
		s.Workload = e.workload(s.Seed)
		e.begin(nil, history.Partition(e.N(s.Settings.PartitionCount())))
		e.schedule()
	}
	s.Steps = slices.Clone(e.steps)
	return &s
}

func (e *Explorer) begin(steps []scenario.Step, p history.Partition) {
	topic, _ := e.template.Settings.Locate(p)
	e.steps, e.partition, e.rf, e.lossy = append(e.steps[:0], steps...), p, topic.RF, scenario.MaxSteps
	if e.class.Budgeted() {
		e.lossy = max(e.template.Lossy, 1)
	}
	for i := range steps {
		if steps[i].Do.IsLossy() {
			e.lossy--
		}
	}
}

func (e *Explorer) followLead() scenario.Scenario {
	paths := e.leads[e.N(len(e.leads))].paths
	favourite := cluster.MarkExposed
	if len(e.traits.Marks) > 0 && !e.OneIn(3) {
		favourite = rng.Pick(&e.Rand, e.traits.Marks...)
	}
	if i := slices.IndexFunc(e.leads, func(l leads) bool { return l.mark == favourite }); i >= 0 && !e.OneIn(3) {
		paths = e.leads[i].paths
	}
	from := paths[max(e.N(len(paths)), e.N(len(paths)))] // Newer ones go deeper.
	e.begin(from.scenario.Steps[:from.step], from.partition)
	e.add(scenario.Step{Do: scenario.Wait, When: from.when})
	if e.OneIn(5) {
		e.churn()
	} else {
		e.pounce()
	}
	e.linger()
	return *from.scenario
}

// Learn takes note of what a scenario from Next reached when p played it.
func (e *Explorer) Learn(s *scenario.Scenario, p *Player) {
	for _, sighting := range p.sightings {
		if e.seen[sighting.situation] || sighting.step > maxDrawnSteps {
			continue
		}
		e.seen[sighting.situation] = true
		i := slices.IndexFunc(e.leads, func(l leads) bool { return l.mark == sighting.when.Mark })
		if i < 0 {
			i, e.leads = len(e.leads), append(e.leads, leads{mark: sighting.when.Mark})
		}
		e.leads[i].paths = append(e.leads[i].paths, path{s, sighting})
	}
}
