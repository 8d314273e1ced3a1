package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/history"
)

// Settings describes a cluster, its topics and its clients.
type Settings struct {
	Config
	// Brokers is the size of the cluster. Zero means the largest replication factor.
	Brokers int
	// ELR turns on eligible leader replicas (KIP-966), as in clusters created on 4.1 or later.
	ELR    bool
	Topics []Topic
	// Bug names a known bug to switch on in the model. With BugFixed, only the
	// protections that would hide it are off, which makes the run its control.
	Bug      string
	BugFixed bool
	// FixedFlaws names flaws of the real system that the model is to be without.
	// With none, the model is the system as it was released.
	FixedFlaws []string
}

// Fixes reports whether the settings turn off the bug or flaw that has this name.
func (s *Settings) Fixes(name string) bool {
	return s.BugFixed && s.Bug == name || slices.Contains(s.FixedFlaws, name)
}

// Topic is a topic and its overrides of the broker defaults.
type Topic struct {
	Name           string
	Partitions, RF int
	Overrides      []Setting
}

// DefaultSettings returns Kafka's defaults on a new cluster of three brokers,
// with one topic of one partition on all three.
func DefaultSettings() Settings {
	return Settings{Config: DefaultConfig(), ELR: true, Topics: []Topic{{Name: "events", Partitions: 1, RF: 3}}}
}

// BrokerCount returns the size of the cluster.
func (s *Settings) BrokerCount() int {
	n := s.Brokers
	if n == 0 {
		for _, t := range s.Topics {
			n = max(n, t.RF)
		}
	}
	return n
}

// PartitionCount returns the number of partitions over all topics.
func (s *Settings) PartitionCount() int {
	n := 0
	for _, t := range s.Topics {
		n += t.Partitions
	}
	return n
}

// Locate returns the topic that holds the partition, and its number there.
func (s *Settings) Locate(p history.Partition) (topic *Topic, index int) {
	index = int(p)
	for i := range s.Topics {
		if topic = &s.Topics[i]; index < topic.Partitions {
			break
		}
		index -= topic.Partitions
	}
	return topic, index
}

// Replicas returns a partition's first assignment, preferred leader first.
// Partition 0 is on brokers 1, 2, 3…, and each next one starts a broker later.
func (s *Settings) Replicas(p history.Partition) []history.BrokerID {
	topic, index := s.Locate(p)
	replicas := make([]history.BrokerID, topic.RF)
	for i := range replicas {
		replicas[i] = history.BrokerID((index+i)%s.BrokerCount() + 1)
	}
	return replicas
}

// Effective returns what holds for a partition: the topic's overrides on top of
// the broker defaults, with min ISR capped at the replication factor.
func (s *Settings) Effective(p history.Partition) TopicConfig {
	topic, _ := s.Locate(p)
	config, _ := s.configured(topic) // Validate has reported any error.
	config.MinISR = min(config.MinISR, topic.RF)
	return config
}

func (s *Settings) configured(t *Topic) (TopicConfig, error) {
	if len(t.Overrides) == 0 {
		return s.TopicConfig, nil
	}
	config := s.TopicConfig
	for _, o := range t.Overrides {
		if err := config.Set(o.Name, o.Value); err != nil {
			return config, err
		}
	}
	return config, nil
}

// Override changes a setting for the whole cluster, in place of any topic's own value.
func (s *Settings) Override(setting Setting) error {
	s.Topics = slices.Clone(s.Topics)
	for i := range s.Topics {
		t := &s.Topics[i]
		t.Overrides = slices.DeleteFunc(slices.Clone(t.Overrides), func(o Setting) bool { return settingName(o.Name) == settingName(setting.Name) })
	}
	return s.Set(setting.Name, setting.Value)
}

// Validate reports the first setting that Kafka would refuse or that is past a limit.
func (s *Settings) Validate() error {
	if len(s.Topics) == 0 {
		return errors.New("there must be a topic")
	}
	if s.Brokers < 0 || s.Brokers > MaxBrokers {
		return fmt.Errorf("the number of brokers must be from 1 to %d, not %d", MaxBrokers, s.Brokers)
	}
	for i := range s.Topics {
		t := &s.Topics[i]
		switch {
		case t.RF < 1 || t.RF > MaxRF:
			return fmt.Errorf("the replication factor must be from 1 to %d, not %d", MaxRF, t.RF)
		case t.RF > s.BrokerCount():
			return fmt.Errorf("a replication factor of %d needs more than %d brokers", t.RF, s.Brokers)
		case t.Partitions < 1 || t.Partitions > MaxPartitions:
			return fmt.Errorf("the number of partitions must be from 1 to %d, not %d", MaxPartitions, t.Partitions)
		}
		if _, err := s.configured(t); err != nil {
			return err
		}
	}
	if n := s.PartitionCount(); n > MaxPartitions {
		return fmt.Errorf("the topics have %d partitions, and the limit is %d", n, MaxPartitions)
	}
	return s.validate()
}

// Warnings lists settings that are valid but do not do what they seem to.
func (s *Settings) Warnings() []string {
	var warnings []string
	for i := range s.Topics {
		t := &s.Topics[i]
		if config, _ := s.configured(t); config.MinISR > t.RF {
			warnings = append(warnings, fmt.Sprintf(
				"min.insync.replicas=%d is above the replication factor, so it acts as %d, as in Kafka", config.MinISR, t.RF))
		}
	}
	return warnings
}
