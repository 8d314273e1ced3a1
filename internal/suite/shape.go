package suite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// settings applies Servers and Replicas to Settings.
func (o *Options) settings() (scenario.Settings, error) {
	s := scenario.DefaultSettings()
	if o.Settings != nil {
		s = *o.Settings
	}
	switch {
	case o.Servers < 0 || o.Replicas < 0:
		return s, errors.New("Options.Servers and Options.Replicas cannot be negative")
	case o.Servers != 0 && s.Brokers != 0 && o.Servers != s.Brokers:
		return s, fmt.Errorf("Options.Servers is %d, but Settings.Brokers is %d", o.Servers, s.Brokers)
	case o.Servers != 0:
		s.Brokers = o.Servers
	}
	s.Topics = slices.Clone(s.Topics)
	for i := 0; o.Replicas != 0 && i < len(s.Topics); i++ {
		s.Topics[i].RF = o.Replicas
	}
	return s, nil
}

// replicateEverywhere puts the default topic on every server, since the nemesis aims at
// replicas. A topic that the test has named, placed or given another factor stays as it is.
func replicateEverywhere(s *scenario.Settings) {
	usual := scenario.DefaultSettings().Topics[0]
	for i := range s.Topics {
		if t := &s.Topics[i]; t.Name == usual.Name && t.RF == usual.RF && t.Assignment == nil {
			t.RF = min(s.BrokerCount(), scenario.MaxRF)
		}
	}
}

// spared names the servers that are no partition's replica, or returns "".
func spared(s *scenario.Settings) string {
	rest := scenario.FirstBrokers(s.BrokerCount())
	for p := range history.Partition(s.PartitionCount()) {
		rest &^= scenario.Brokers(s.Replicas(p)...)
	}
	if rest == 0 {
		return ""
	}
	return fmt.Sprintf("faults are aimed at replicas, so these servers were mostly spared: %s", rest)
}
