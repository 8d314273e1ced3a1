package scenario

import "slices"

// many stands for the brokers of a group role: more than any budget holds.
const many = MaxSteps*MaxBrokers + 1

// uncleanStops counts the brokers that the step stops uncleanly. The controller
// syncs all that it writes, so stopping it in any way is benign.
func (s *Step) uncleanStops() int {
	switch {
	case s.Do != Kill && !s.Do.IsLossy():
		return 0
	case slices.Contains(groupRoles, s.Target.Role):
		return many
	case s.Target.Role != "":
		return 1
	default:
		return (s.Target.Nodes &^ (Controller | Clients)).Len()
	}
}

// Class returns the class that a run is judged under, and how many power losses
// or wipes it holds if it is Power or Disk. That is Faults where it is set, and
// otherwise the mildest class that holds every step. If none does, as with a
// wipe and a kill, ok is false: the scenario may run, but is promised nothing.
func (s *Scenario) Class() (class FaultClass, lossy int, ok bool) {
	lossy = max(s.Lossy, 1)
	if s.Faults != "" {
		return s.Faults, lossy, true
	}
	var kills, powerLosses, wipes int
	for i := range s.Steps {
		switch step := &s.Steps[i]; step.Do {
		case Kill:
			kills += step.uncleanStops()
		case PowerLoss:
			powerLosses += step.uncleanStops()
		case Wipe:
			wipes += step.uncleanStops()
		}
	}
	switch {
	case wipes >= many || wipes > 0 && kills+powerLosses > 0:
		return "", lossy, false
	case wipes > 0:
		return Disk, max(lossy, wipes), true
	case powerLosses >= many || powerLosses > 0 && kills > 0:
		return Outage, lossy, true
	case powerLosses > 0:
		return Power, max(lossy, powerLosses), true
	default:
		return Process, lossy, true
	}
}
