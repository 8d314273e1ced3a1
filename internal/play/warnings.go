package play

import (
	"slices"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file finds the steps of a script that run, and yet test less than their author meant.

// warn spares the optional steps, which is what a search draws.
func (p *player) warn(step *scenario.Step, text string) {
	if step.Optional {
		return
	}
	warning := At(p.scenario, step) + text
	if !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

// silences reports whether a fault takes its target out of the ISR if it lasts.
func silences(a *cluster.Action) bool {
	return onProcess(a.Do) || (a.Do == scenario.Cut || a.Do == scenario.Stall) && a.Peer != scenario.Clients
}

func (p *player) noteSilenced(a *cluster.Action) {
	for i := 0; silences(a) && i < len(p.partitions); i++ {
		p.partitions[i].unshown |= a.Target & p.partitions[i].isr
	}
}

// noteHeard takes in a cure. A restarted broker leaves the ISR however soon it is back.
func (p *player) noteHeard(a *cluster.Action) {
	for i := 0; silences(a) && !a.Do.EndsProcess() && i < len(p.partitions); i++ {
		p.partitions[i].unshown &^= a.Target
	}
}

// warnIfStale is called as a step's condition holds, which may be only because the controller is behind.
func (p *player) warnIfStale(step *scenario.Step) {
	memory := &p.partitions[step.Partition]
	stale := memory.unshown
	switch step.When.Is {
	case scenario.ISRFull:
	case scenario.Online:
		stale &= scenario.Brokers(memory.leader)
	case scenario.ISRIs, scenario.LeaderIs:
		stale &= step.When.Nodes
	default:
		return
	}
	if stale != 0 && p.cluster.Now() == p.firedAt {
		p.warn(step, step.When.String()+" held at once, because the fault on "+stale.Describe()+
			" had not yet shown; first wait for it to show, with isr-shrunk or new-leader")
	}
}

func (p *player) warnOfIdleFaults() {
	for i := range p.active {
		if f := &p.active[i]; f.since == p.cluster.Now() && !f.action.Do.EndsProcess() {
			p.warn(&p.scenario.Steps[f.step], `the run healed as soon as this fault began; give it "for" or "until", or wait after it`)
		}
	}
}
