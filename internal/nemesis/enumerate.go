package nemesis

import (
	"strconv"
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// Enumeration is every schedule of up to some number of steps from one alphabet.
type Enumeration struct {
	alphabet []letter
	depth    int
	lossy    int
}

type letter struct {
	step    scenario.Step
	settled bool // wait for the ISR to settle first
}

// Enumerate returns the schedules of 1 to depth steps for the class of template.
// The alphabet is {pause, isolate, cut from the controller, kill, the class's lossy
// fault} × {leader, ISR follower, replica outside the ISR} × {at once, once the ISR
// has settled}, plus curing the oldest fault and moving the leader. Kills are left
// out where the class holds none.
func Enumerate(template *scenario.Scenario, depth int) Enumeration {
	e := Enumeration{depth: depth, lossy: depth}
	if template.Faults.Budgeted() {
		e.lossy = max(template.Lossy, 1)
	}
	for _, fault := range []scenario.Step{
		{Do: scenario.Pause}, {Do: scenario.Cut}, {Do: scenario.Cut, Peer: controller},
		{Do: scenario.Kill}, {Do: scenario.PowerLoss}, {Do: scenario.Wipe},
	} {
		for _, role := range []scenario.Role{scenario.RoleLeader, scenario.RoleFollower, scenario.RoleOutOfSync} {
			if fault.Target.Role = role; template.Faults.Allows(fault.Do) {
				e.alphabet = append(e.alphabet, letter{fault, false}, letter{fault, true})
			}
		}
	}
	e.alphabet = append(e.alphabet,
		letter{scenario.Step{Do: scenario.Cure}, true},
		letter{scenario.Step{Do: scenario.MoveLeader, Target: scenario.Target{Role: scenario.RoleFollower}}, false})
	return e
}

// Len returns the number of schedules.
func (e Enumeration) Len() int {
	total := 0
	for range e.depth {
		total = (total + 1) * len(e.alphabet)
	}
	return total
}

// Steps returns the nth schedule, shortest first, with a write around every
// step. It returns nil for one that has more lossy faults than the class holds.
func (e Enumeration) Steps(n int) []scenario.Step {
	var steps []scenario.Step
	write := func(after scenario.Span) {
		steps = append(steps,
			scenario.Step{Do: scenario.Send, Record: "r" + strconv.Itoa(len(steps)), NoWait: true, After: after},
			scenario.Step{Do: scenario.Wait, After: fixed(700 * time.Millisecond)})
	}
	settle := func() {
		steps = append(steps, scenario.Step{Do: scenario.Wait, When: is(scenario.ISRSettled), Optional: true})
		write(fixed(100 * time.Millisecond))
	}
	steps = append(steps, scenario.Step{Do: scenario.Send, Record: "first"})
	lossy := 0
	for n++; n > 0; n = (n - 1) / len(e.alphabet) {
		l := e.alphabet[(n-1)%len(e.alphabet)]
		if l.step.Do.IsLossy() {
			if lossy++; lossy > e.lossy {
				return nil
			}
		}
		if l.settled {
			settle()
		}
		l.step.Optional = true
		steps = append(steps, l.step)
		write(scenario.Span{})
	}
	settle()
	return steps
}
