package nemesis

import (
	"slices"
	"strconv"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/rng"
	"github.com/ackcheck/ackcheck/scenario"
)

// operation is any command of an operator. A reassignment is mostly about the victim, if that is a fixed broker.
func (d *drawer) operation(victim scenario.Target) scenario.Step {
	switch n := d.N(20); {
	case n < 11:
		return d.reassignment(victim.Nodes.First())
	case n < 13:
		return scenario.Step{Do: scenario.CancelReassignment}
	case n < 18:
		setting := scenario.Setting{Name: "min.insync.replicas", Value: strconv.Itoa(1 + d.N(d.RF+1))}
		return scenario.Step{Do: scenario.Set, Setting: setting, ClusterWide: d.OneIn(4)}
	case n < 19:
		return scenario.Step{Do: scenario.Roll, Hasty: d.OneIn(2), NoWait: true, Within: Lags(100)}
	default:
		return scenario.Step{Do: scenario.DeleteRecords}
	}
}

// placed returns the target of the schedule's last reassignment, or else the first replicas.
func (d *drawer) placed() []history.BrokerID {
	for _, s := range slices.Backward(d.steps) {
		if s.Do == scenario.Reassign {
			return s.Replicas.IDs()
		}
	}
	return slices.Collect(d.someReplicas(-1).Nodes.IDs())
}

// reassignment takes some replicas out, puts some in, and may change their order.
func (d *drawer) reassignment(victim history.BrokerID) scenario.Step {
	replicas := d.placed()
	others := slices.Collect((scenario.FirstBrokers(d.Brokers) &^ scenario.Brokers(replicas...)).IDs())
	take := func(from *[]history.BrokerID) history.BrokerID {
		i := slices.Index(*from, victim)
		if i < 0 || d.OneIn(4) {
			i = d.N(len(*from))
		}
		b := (*from)[i]
		*from = slices.Delete(*from, i, i+1)
		return b
	}
	counts := rng.Weighted[int]{{2, 0}, {5, 1}, {2, 2}, {1, scenario.MaxRF}}
	for n := counts.Pick(&d.Rand); n > 0 && len(replicas) > 0; n-- {
		take(&replicas)
	}
	for n := counts.Pick(&d.Rand); (n > 0 || len(replicas) == 0) && len(others) > 0 && len(replicas) < scenario.MaxRF; n-- {
		replicas = slices.Insert(replicas, d.N(len(replicas)+1), take(&others))
	}
	if len(replicas) == 0 {
		replicas = append(replicas, rng.Pick(&d.Rand, d.placed()...))
	}
	s := scenario.Step{Do: scenario.Reassign}
	copy(s.Replicas[:], replicas)
	return s
}

// chore adds an operation now and then, if there are any.
func (d *drawer) chore(victim scenario.Target) {
	if d.Operations && d.OneIn(3) {
		d.add(d.operation(victim))
	}
}

// diskFault is another way to lose a disk than a wipe, where a broker has several.
func (d *drawer) diskFault(s *scenario.Step) {
	s.Do = rng.Weighted[scenario.Action]{{1, scenario.Wipe}, {3, scenario.FailDisk}, {1, scenario.DropDisk}}.Pick(&d.Rand)
	s.DropDir = s.Do == scenario.FailDisk && d.OneIn(2)
}
