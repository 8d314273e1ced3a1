// Package hazard holds scenarios and searches to the hazards that a system has asked for.
package hazard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/scenario"
)

// What Mark takes, besides the names of actions.
const (
	CrashPoint = "crash-point"
	Torn       = "torn"
)

// Mark is the mark that says a hazard did something, such as "hit-fail-syncs" when a sync fails.
func Mark[S ~string](hazard S) string { return "hit-" + string(hazard) }

// Any reports whether the system asks for anything.
func Any(h *cluster.Hazards) bool { return h.CrashPoints || h.TornWrites || h.Faults() != nil }

// Idle names the hazards that a search under a class should have tried, and that its marks show never did anything.
func Idle(h *cluster.Hazards, class scenario.FaultClass, marks map[string]int) []string {
	var names []string
	if h.CrashPoints && (class.Allows(scenario.Kill) || class.Allows(scenario.PowerLoss)) {
		names = append(names, CrashPoint)
	}
	if h.TornWrites && class.Allows(scenario.PowerLoss) {
		names = append(names, Torn)
	}
	for _, fault := range h.Faults() {
		if fault != scenario.Act {
			names = append(names, string(fault))
		}
	}
	return slices.DeleteFunc(append(names, h.Actions...), func(name string) bool { return marks[Mark(name)] > 0 })
}

// Validate reports a bound or a name that no run could keep to.
func Validate(h *cluster.Hazards) error {
	switch {
	case h.Drift < 0 || h.Drift > scenario.MaxDrift:
		return fmt.Errorf("the bound on drift must be from 0 to %s, not %s", scenario.MaxDrift, h.Drift)
	case h.Jump < 0 || h.Jump > scenario.MaxSpan:
		return fmt.Errorf("the bound on jumps must be from 0 to %s, not %s", scenario.MaxSpan, h.Jump)
	}
	for _, name := range h.Actions {
		s := scenario.Scenario{Settings: scenario.DefaultSettings()}
		s.Steps = []scenario.Step{{Do: scenario.Act, Name: name, Target: scenario.Target{Role: scenario.RoleLeader}}}
		if s.Validate() != nil || scenario.Action(name).IsHazard() || name == Torn || name == CrashPoint {
			return fmt.Errorf("%.60q cannot be the name of an action", name)
		}
	}
	return nil
}

// Check reports why a step asks for more than the hazards hold.
func Check(h *cluster.Hazards, s *scenario.Step) error {
	switch {
	case s.Torn && !h.TornWrites:
		return errors.New("torn is only for a system that asks for torn writes")
	case !s.Do.IsHazard():
		return nil
	case !slices.Contains(h.Faults(), s.Do):
		return fmt.Errorf("%s is only for a system that asks for it: %w", s.Do, cluster.ErrUnsupported)
	case s.Do == scenario.Drift && max(s.Rate, -s.Rate) > h.Drift:
		return fmt.Errorf("a drift of %s is past the system's bound of %s", s.Rate, h.Drift)
	case s.Do == scenario.Jump && s.Jump.Abs() > h.Jump:
		return fmt.Errorf("a jump of %s is past the system's bound of %s", s.Jump, h.Jump)
	case s.Do == scenario.Act && !slices.Contains(h.Actions, s.Name):
		return fmt.Errorf("the system has no action %.60q; it has %s", s.Name, strings.Join(h.Actions, ", "))
	}
	return nil
}
