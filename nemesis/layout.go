package nemesis

import (
	"slices"

	"github.com/ackcheck/ackcheck/internal/cluster/topology"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// spread reports whether there are zones or a quorum to aim at.
func (d *drawer) spread() bool { return len(d.Zones) > 0 || d.Voters != 0 }

func (d *drawer) combined() bool { return d.Voters.First() != 0 }

// replica is the broker of the nth replica, counting from 0 in the order of their ids.
func (d *drawer) replica(n int) scenario.Target { return d.someReplicas(1 << n) }

// someReplicas takes a bit for each replica.
func (d *drawer) someReplicas(mask int) scenario.Target {
	all := d.Replicas
	if all == 0 {
		all = scenario.FirstBrokers(d.RF)
	}
	var t scenario.Target
	for replica := range topology.Each(all) {
		if mask&1 != 0 {
			t.Nodes |= replica
		}
		mask >>= 1
	}
	return t
}

// fromBrokers is a fault between a broker and the others, which spares the controllers that they may be too.
func (d *drawer) fromBrokers(do scenario.Action, t scenario.Target) scenario.Step {
	s := scenario.Step{Do: do, Target: t, Peer: theBrokers}
	if d.combined() {
		s.Traffic = scenario.Data
	}
	return s
}

// wide is a fault on a zone or on members of the quorum, which spends nothing of the class's budget.
func (d *drawer) wide() scenario.Step {
	t := scenario.Target{Role: scenario.RoleActiveController}
	switch {
	case len(d.Zones) > 0 && (d.Voters == 0 || d.OneIn(2)):
		t = rng.Pick(&d.Rand, d.Zones...)
	case d.OneIn(2):
		voters := slices.Collect(topology.Each(d.Voters))
		t = scenario.Target{}
		for range 1 + d.N(len(voters)) {
			t.Nodes |= rng.Pick(&d.Rand, voters...)
		}
	}
	if d.OneIn(4) {
		s := d.partitionFrom(t)
		s.Target = t
		return s
	}
	return d.silence(t)
}
