package suite

import (
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/scenario"
)

// spread follows one record, since a search finds no loss in a system that keeps its data out of the
// faults' reach. Two runs differ only in that record's value, so whatever else differs has got the record.
func (st *SystemTest) spread() (*judge.Spread, error) {
	traits := st.Backend.Traits()
	settings := &st.template.Settings
	p := mostReplicated(settings)
	nodes := scenario.FirstBrokers(settings.BrokerCount())
	if traits.Controller {
		nodes |= scenario.Controller
	}
	s := &judge.Spread{Noun: traits.Noun, Replicas: len(settings.Replicas(p))}

	var err error
	try := func(t trial) (seen trail) {
		if err == nil {
			t.partition, t.nodes = p, nodes
			seen, err = st.follow(t)
		}
		return seen
	}

	wiped := try(trial{fault: scenario.Wipe, victims: nodes})
	killed := try(trial{fault: scenario.Kill, victims: nodes, variant: 1})
	dark := try(trial{fault: scenario.PowerLoss, victims: nodes, sudden: true})
	darkTwin := try(trial{fault: scenario.PowerLoss, victims: nodes, sudden: true, variant: 1})
	s.Acknowledged = wiped.acknowledged && killed.acknowledged && dark.acknowledged && darkTwin.acknowledged
	if !s.Acknowledged {
		return s, err
	}
	for i, node := range each(nodes) {
		a, b := wiped.spread[i], killed.spread[i]
		if a.heard != b.heard {
			s.Heard |= node
		}
		if a.stored != b.stored && a.stored != wiped.earlier[i].stored { // Where runs vary, disks may differ from the start.
			s.Stored |= node
		}
		if dark.left[i].stored != darkTwin.left[i].stored {
			s.Synced |= node
		}
	}
	s.OutlivedWipes, s.OutlivedKills, s.OutlivedOutage = wiped.outlived, killed.outlived, dark.outlived

	// Replicas in memory show only by giving the record back.
	if s.Replicas > 1 && s.Stored.Len() < 2 {
		for _, node := range each(nodes) {
			if !try(trial{fault: scenario.Wipe, victims: node}).outlived {
				s.LostWith = node
				break
			}
		}
	}
	return s, err
}

func mostReplicated(s *scenario.Settings) (most history.Partition) {
	for p := range history.Partition(s.PartitionCount()) {
		if len(s.Replicas(p)) > len(s.Replicas(most)) {
			most = p
		}
	}
	return most
}

func each(nodes scenario.Nodes) (list []scenario.Nodes) {
	for b := range nodes.IDs() {
		list = append(list, scenario.Brokers(b))
	}
	if nodes&scenario.Controller != 0 {
		list = append(list, scenario.Controller)
	}
	return list
}
