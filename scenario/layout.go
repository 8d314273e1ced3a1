package scenario

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka"
)

// This file says where things are: brokers and controllers in zones, and replicas on brokers.

// Rack is a zone: the nodes that share a broker.rack, and can fail together.
type Rack struct {
	Name  string
	Nodes Nodes
}

// zonePrefix begins the Role of a zone.
const zonePrefix = "zone "

// Target returns the target that stands for all the zone's nodes.
func (r Rack) Target() Target { return Target{Role: Role(zonePrefix + r.Name)} }

// Zone returns the name of the zone that the role stands for, or "".
func (r Role) Zone() string {
	if name, ok := strings.CutPrefix(string(r), zonePrefix); ok {
		return name
	}
	return ""
}

const (
	zoneLetters    = "abcdefghijklmnop" // one for each broker that there can be
	maxZoneLatency = 500 * time.Millisecond
	usualQuorum    = 3
	maxLogDirs     = 8
)

// ControllerCount returns the size of the quorum, or 0 if one controller stands for it.
func (s *Settings) ControllerCount() int {
	n := s.Controllers
	for i := 0; s.Controllers == 0 && i < len(s.Racks); i++ {
		n = max(n, bits.Len32(uint32(s.Racks[i].Nodes&allVoters))-MaxBrokers-1)
	}
	if n == 0 && s.Combined {
		return min(usualQuorum, s.BrokerCount())
	}
	return n
}

// Voters returns the node that each member of the quorum runs on, which in a combined cluster is a broker.
func (s *Settings) Voters() Nodes {
	return s.Hosts((1<<s.ControllerCount() - 1) * Voter(1))
}

// Hosts returns the nodes, with each member of a combined quorum as the broker that it runs on.
func (s *Settings) Hosts(n Nodes) Nodes {
	if !s.Combined {
		return n
	}
	return n&^allVoters | (n&allVoters)>>MaxBrokers
}

// ZoneList returns the zones, if there are any. Unless Racks lists them, they are
// a, b, c…, and brokers and controllers are each dealt to them in turn.
func (s *Settings) ZoneList() []Rack {
	if s.Zones == 0 && s.Racks == nil {
		return nil
	}
	zones := slices.Clone(s.Racks)
	for i := range s.Zones {
		zone := Rack{Name: zoneLetters[i : i+1]}
		for b := i + 1; b <= s.BrokerCount(); b += s.Zones {
			zone.Nodes |= Brokers(history.BrokerID(b))
		}
		for n := i + 1; n <= s.ControllerCount(); n += s.Zones {
			zone.Nodes |= Voter(n)
		}
		zones = append(zones, zone)
	}
	for i := range zones {
		zones[i].Nodes = s.Hosts(zones[i].Nodes)
	}
	return zones
}

// ZoneNodes returns the nodes of the named zone, or none.
func (s *Settings) ZoneNodes(name string) Nodes {
	for _, zone := range s.ZoneList() {
		if zone.Name == name {
			return zone.Nodes
		}
	}
	return 0
}

// Replicas returns a partition's first assignment, preferred leader first. Unless
// its topic lists them, partition 0 is on brokers 1, 2, 3… and each next one starts a
// broker later. With zones, the replicas take those in turn, as Kafka's do.
func (s *Settings) Replicas(p history.Partition) []history.BrokerID {
	topic, index := s.Locate(p)
	if topic.Assignment != nil {
		return slices.Clone(topic.Assignment[index])
	}
	if zones := s.ZoneList(); zones != nil {
		return striped(zones, index, topic.RF)
	}
	replicas := make([]history.BrokerID, topic.RF)
	for i := range replicas {
		replicas[i] = history.BrokerID((index+i)%s.BrokerCount() + 1)
	}
	return replicas
}

// striped takes one broker from each zone that has one left, round after round (StripedReplicaPlacer).
func striped(zones []Rack, index, rf int) []history.BrokerID {
	var racks [][]history.BrokerID
	for _, zone := range zones {
		if brokers := slices.Collect(zone.Nodes.IDs()); brokers != nil {
			racks = append(racks, brokers)
		}
	}
	var replicas []history.BrokerID
	for round := range rf {
		for i := range racks {
			if rack := racks[(index+i)%len(racks)]; round < len(rack) && len(replicas) < rf {
				replicas = append(replicas, rack[(index/len(racks)+round)%len(rack)])
			}
		}
	}
	return replicas
}

// mostInOneZone counts the replicas that a partition has in its fullest zone. With no zones, that is all.
func (s *Settings) mostInOneZone(p history.Partition) int {
	replicas, zones := Brokers(s.Replicas(p)...), s.ZoneList()
	if zones == nil {
		return replicas.Len()
	}
	most := 0
	for _, zone := range zones {
		most = max(most, (zone.Nodes & replicas).Len())
	}
	return most
}

func (s *Settings) checkQuorum() error {
	switch {
	case s.Controllers < 0 || s.Controllers > MaxControllers:
		return fmt.Errorf("the number of controllers must be from 1 to %d, not %d", MaxControllers, s.Controllers)
	case s.Combined && s.ControllerCount() > s.BrokerCount():
		return fmt.Errorf("%d combined controllers need as many brokers to run on, and there are %d", s.ControllerCount(), s.BrokerCount())
	}
	return nil
}

func (s *Settings) checkZones() error {
	switch {
	case s.Zones < 0:
		return fmt.Errorf("the number of zones must be at least 1, not %d", s.Zones)
	case s.Zones > s.BrokerCount():
		return fmt.Errorf("%d zones need at least as many brokers, and there are %d", s.Zones, s.BrokerCount())
	case s.Zones > 0 && s.Racks != nil:
		return errors.New("give either the number of zones or their list, not both")
	case s.ZoneLatency < 0 || s.ZoneLatency > maxZoneLatency:
		return fmt.Errorf("the latency between zones must be from 0 to %s, not %s", maxZoneLatency, s.ZoneLatency)
	case s.ZoneLatency > 0 && max(s.Zones, len(s.Racks)) < 2:
		return errors.New("a latency between zones needs at least two zones")
	case s.Racks == nil:
		return nil
	}
	var placed Nodes
	for i, zone := range s.Racks {
		nodes := s.Hosts(zone.Nodes)
		switch {
		case zone.Name != fold(zone.Name) || checkTopicName(zone.Name, nil) != nil:
			return fmt.Errorf("%.60q is not the name of a zone: use a-z, 0-9, '.' and '-'", zone.Name)
		case slices.ContainsFunc(s.Racks[:i], func(other Rack) bool { return other.Name == zone.Name }):
			return fmt.Errorf("there are two zones named %s", zone.Name)
		case nodes == 0:
			return fmt.Errorf("zone %s holds no node", zone.Name)
		case nodes&(Controller|Clients) != 0:
			return fmt.Errorf("zone %s can hold brokers, and members of a quorum such as controller-1, but not the %s", zone.Name, nodes&(Controller|Clients))
		case nodes&placed != 0:
			return fmt.Errorf("%s is in two zones", nodes&placed)
		}
		if err := s.checkNodes(zone.Nodes); err != nil {
			return err
		}
		placed |= nodes
	}
	if missing := (FirstBrokers(s.BrokerCount()) | s.Voters()) &^ placed; missing != 0 {
		return fmt.Errorf("every broker and controller needs a zone, and these have none: %s", missing)
	}
	return nil
}

// checkNodes reports a broker or a member of the quorum that the cluster does not have.
func (s *Settings) checkNodes(nodes Nodes) error {
	for n := range nodes.Voters() {
		switch count := s.ControllerCount(); {
		case count == 0:
			return fmt.Errorf(`there is no controller-%d: set "controllers" to the size of the quorum`, n)
		case n > count:
			return fmt.Errorf("there is no controller-%d; the quorum has %d", n, count)
		}
	}
	return checkBrokers(nodes&^(Controller|Clients|allVoters), s.BrokerCount())
}

func (t *Topic) checkAssignment(brokers int) error {
	if t.Assignment != nil && len(t.Assignment) != t.Partitions {
		return fmt.Errorf("topic %s lists the replicas of %d of its %d partitions", t.Name, len(t.Assignment), t.Partitions)
	}
	for _, replicas := range t.Assignment {
		if err := checkReplicas(replicas, brokers); err != nil {
			return err
		}
		if len(replicas) != t.RF {
			return fmt.Errorf("the replicas %v of topic %s do not make its replication factor of %d", replicas, t.Name, t.RF)
		}
	}
	return nil
}

func checkReplicas(replicas []history.BrokerID, brokers int) error {
	for i, b := range replicas {
		switch {
		case b < 1 || int(b) > brokers:
			return fmt.Errorf("there is no broker %d; the cluster has %d", b, brokers)
		case slices.Contains(replicas[:i], b):
			return fmt.Errorf("the replicas %v name broker %d twice", replicas, b)
		}
	}
	return nil
}

func (s *Settings) checkLogDirs() error {
	switch {
	case s.LogDirs < 0 || s.LogDirs > maxLogDirs:
		return fmt.Errorf("the number of log directories must be from 1 to %d, not %d", maxLogDirs, s.LogDirs)
	case s.LogDirs > 1 && !s.has(kafka.DirectoryIDs):
		return fmt.Errorf("KRaft takes several log directories only from Kafka %s on", kafka.Since(kafka.DirectoryIDs))
	}
	return nil
}
