package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// Hazards is the faults that a system asks for, besides those that every system
// gets. A search draws them in every fault class. The first five need a sim.File.
type Hazards struct {
	// CrashPoints has a search kill a server, or cut its power, just after any one write.
	CrashPoints bool
	// TornWrites lets a power loss keep any of the unsynced writes, each whole or in part.
	TornWrites bool
	// FlippedBits lets stored bits change. In one run of a search, only a minority
	// of the replicas is hit by them or by a wipe, so that a majority stays sound.
	FlippedBits bool
	// FailingIO makes writes and syncs fail for a while.
	FailingIO bool
	// FullDisk keeps files from growing for a while.
	FullDisk bool
	// Drift is the most that a server's clock runs fast or slow.
	Drift scenario.Rate
	// Jump is the most that a server's clock is set forward or back. Timers do not notice.
	Jump time.Duration
	// Datagrams has servers talk without connections, so that single messages can
	// be dropped, duplicated and reordered.
	Datagrams bool
	// Actions names the system's own, such as "snapshot", for the nemesis to ask of any server.
	Actions []string
}

// The marks of a system that has files. A step that waits for one can crash its subject just there.
const (
	MarkWrite    = "file-write"    // after each write or truncation
	MarkTruncate = "file-truncate" // after each truncation
)

// What MarkHit takes, besides the names of actions.
const (
	HitCrashPoint = "crash-point"
	HitTorn       = "torn"
)

// MarkHit is the mark that says a hazard did something, such as "hit-fail-syncs" when a sync fails.
func MarkHit[S ~string](hazard S) string { return "hit-" + string(hazard) }

// Faults lists the actions that the hazards add.
func (h *Hazards) Faults() []scenario.Action {
	var faults []scenario.Action
	add := func(asked bool, actions ...scenario.Action) {
		if asked {
			faults = append(faults, actions...)
		}
	}
	add(h.FlippedBits, scenario.FlipBit)
	add(h.FailingIO, scenario.FailWrites, scenario.FailSyncs)
	add(h.FullDisk, scenario.NoSpace)
	add(h.Drift > 0, scenario.Drift)
	add(h.Jump > 0, scenario.Jump)
	add(h.Datagrams, scenario.Drop, scenario.Duplicate, scenario.Reorder)
	add(len(h.Actions) > 0, scenario.Act)
	return faults
}

// Any reports whether the system asks for anything.
func (h *Hazards) Any() bool { return h.CrashPoints || h.TornWrites || h.Faults() != nil }

// Idle names the hazards that a search under a class should have tried, and that its marks show never did anything.
func (h *Hazards) Idle(class scenario.FaultClass, marks map[string]int) []string {
	var names []string
	if h.CrashPoints && (class.Allows(scenario.Kill) || class.Allows(scenario.PowerLoss)) {
		names = append(names, HitCrashPoint)
	}
	if h.TornWrites && class.Allows(scenario.PowerLoss) {
		names = append(names, HitTorn)
	}
	for _, fault := range h.Faults() {
		if fault != scenario.Act {
			names = append(names, string(fault))
		}
	}
	return slices.DeleteFunc(append(names, h.Actions...), func(name string) bool { return marks[MarkHit(name)] > 0 })
}

// Validate reports a bound or a name that no run could keep to.
func (h *Hazards) Validate() error {
	switch {
	case h.Drift < 0 || h.Drift > scenario.MaxDrift:
		return fmt.Errorf("the bound on drift must be from 0 to %s, not %s", scenario.MaxDrift, h.Drift)
	case h.Jump < 0 || h.Jump > scenario.MaxSpan:
		return fmt.Errorf("the bound on jumps must be from 0 to %s, not %s", scenario.MaxSpan, h.Jump)
	}
	for _, name := range h.Actions {
		s := scenario.Scenario{Settings: scenario.DefaultSettings()}
		s.Steps = []scenario.Step{{Do: scenario.Act, Name: name, Target: scenario.Target{Role: scenario.RoleLeader}}}
		if s.Validate() != nil || scenario.Action(name).IsHazard() || name == HitTorn || name == HitCrashPoint {
			return fmt.Errorf("%.60q cannot be the name of an action", name)
		}
	}
	return nil
}

// Check reports why a step asks for more than the hazards hold.
func (h *Hazards) Check(s *scenario.Step) error {
	switch {
	case s.Torn && !h.TornWrites:
		return errors.New("torn is only for a system that asks for torn writes")
	case !s.Do.IsHazard():
		return nil
	case !slices.Contains(h.Faults(), s.Do):
		return fmt.Errorf("%s is only for a system that asks for it: %w", s.Do, ErrUnsupported)
	case s.Do == scenario.Drift && max(s.Rate, -s.Rate) > h.Drift:
		return fmt.Errorf("a drift of %s is past the system's bound of %s", s.Rate, h.Drift)
	case s.Do == scenario.Jump && s.Jump.Abs() > h.Jump:
		return fmt.Errorf("a jump of %s is past the system's bound of %s", s.Jump, h.Jump)
	case s.Do == scenario.Act && !slices.Contains(h.Actions, s.Name):
		return fmt.Errorf("the system has no action %.60q; it has %s", s.Name, strings.Join(h.Actions, ", "))
	}
	return nil
}
