package mend

import "github.com/ackcheck/ackcheck/scenario"

// Change is one step towards safer settings for a scenario.
type Change struct {
	Name  string
	Apply func(*scenario.Scenario)
}

// Set is the change of one of Kafka's settings, for every topic. The value must be valid.
func Set(name, value string) Change {
	return Change{name + "=" + value, func(s *scenario.Scenario) {
		_ = s.Settings.Override(scenario.Setting{Name: name, Value: value})
	}}
}

// Names lists those of some changes.
func Names(changes []Change) (names []string) {
	for _, change := range changes {
		names = append(names, change.Name)
	}
	return names
}
