package scenario

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/history"
)

// readZones reads their number, or each one's nodes.
func (s *Settings) readZones(d *decoder, v value) {
	if v.node.Kind == yaml.ScalarNode {
		s.Zones = d.number(v, 1, MaxBrokers)
		return
	}
	if v.node.Kind != yaml.MappingNode || len(v.node.Content) == 0 {
		d.failf(v, "zones takes their number, or each one's nodes as in {a: [1, 2], b: [3]}")
	}
	for _, zone := range d.mapping(v, fold) {
		if len(s.Racks) == MaxBrokers+MaxControllers {
			d.failf(zone, "there are more zones than there can be nodes")
			return
		}
		s.Racks = append(s.Racks, Rack{zone.key, d.nodes(zone)})
	}
}

// assignment reads one partition's replicas, or a list of those.
func (d *decoder) assignment(v value) [][]history.BrokerID {
	items := d.list(v)
	if len(items) == 0 || items[0].node.Kind != yaml.SequenceNode {
		return [][]history.BrokerID{d.replicas(v)}
	}
	if len(items) > MaxPartitions {
		d.failf(v, "there are more partitions than the limit of %d", MaxPartitions)
		items = items[:1]
	}
	var assignment [][]history.BrokerID
	for _, item := range items {
		assignment = append(assignment, d.replicas(item))
	}
	return assignment
}

// replicas reads "[2, 3, 1]", or "2,3,1" as kafka-topics prints it, and keeps the order.
func (d *decoder) replicas(v value) []history.BrokerID {
	var replicas []history.BrokerID
	for _, item := range d.list(v) {
		for word := range strings.SplitSeq(d.text(item), ",") {
			id, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil || id < 1 || id > MaxBrokers {
				d.failf(item, notABroker, word, MaxBrokers)
			}
			replicas = append(replicas, history.BrokerID(id))
		}
	}
	if len(replicas) < 1 || len(replicas) > MaxRF {
		d.failf(v, "a partition has from 1 to %d replicas, not %d", MaxRF, len(replicas))
	}
	return replicas
}

// shapeTopic reads a topic's keys. Its replicas give whichever of rf and partitions is left out.
func (d *decoder) shapeTopic(keys []value, t *Topic) {
	for _, v := range keys {
		if v.key == "replicas" {
			t.Assignment = d.assignment(v)
			t.Partitions, t.RF = len(t.Assignment), len(t.Assignment[0])
		}
	}
	for _, v := range keys {
		d.topicKey(v, t)
	}
}
