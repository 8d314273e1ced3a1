package play

import (
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// immune returns the nodes that an action cannot be done to just now.
func (p *player) immune(a scenario.Action) scenario.Nodes {
	var nodes scenario.Nodes
	for i := range p.active {
		f := &p.active[i].action
		if f.Do == scenario.Pause && a == scenario.Pause || f.Do.EndsProcess() && (a == f.Do || onProcess(a) && !a.IsLossy() && a != scenario.Kill) {
			nodes |= f.Target
		}
	}
	if a == scenario.Stop && p.scenario.Faults.Budgeted() {
		// A broker that stops before it has learnt its epoch comes back unclean,
		// which these classes have no budget for.
		for b := range scenario.FirstBrokers(p.scenario.Settings.BrokerCount()).IDs() {
			if !p.cluster.Ready(b) {
				nodes |= scenario.Brokers(b)
			}
		}
	}
	return nodes
}

// aim looks a target up in the controller's view, leaving out the nodes in except.
func (p *player) aim(t scenario.Target, partition history.Partition, except scenario.Nodes) scenario.Nodes {
	state := p.cluster.Partition(partition)
	brokers, leader := scenario.FirstBrokers(p.scenario.Settings.BrokerCount()), scenario.Brokers(state.Leader)
	var nodes scenario.Nodes
	switch t.Role {
	case scenario.RoleLeader:
		nodes = leader
	case scenario.RoleLastLeader:
		nodes = scenario.Brokers(p.partitions[partition].lastLeader)
	case scenario.RoleSubject:
		nodes = scenario.Brokers(p.subject)
	case scenario.RoleFollower:
		nodes = pick(state.Replicas, state.ISR&^leader&^except, t.Pick)
	case scenario.RoleOutOfSync:
		nodes = pick(state.Replicas, ^state.ISR&^except, t.Pick)
	case scenario.RoleEligible:
		nodes = pick(state.Replicas, state.ELR&^except, t.Pick)
	case scenario.RoleReplica:
		nodes = pick(state.Replicas, ^except, t.Pick)
	case scenario.RoleFollowers:
		nodes = state.ISR &^ leader
	case scenario.RoleISR:
		nodes = state.ISR
	case scenario.RoleBrokers:
		nodes = brokers
	case scenario.RoleCluster:
		nodes = brokers | scenario.Controller
	case scenario.RoleEveryone:
		nodes = brokers | scenario.Controller | scenario.Clients
	default:
		nodes = t.Nodes
	}
	return nodes &^ except
}

// pick returns the nth replica that is among the candidates, wrapping round.
func pick(replicas []history.BrokerID, among scenario.Nodes, n int) scenario.Nodes {
	among &= scenario.Brokers(replicas...)
	if among == 0 {
		return 0
	}
	n %= among.Len()
	for _, b := range replicas {
		if !among.Has(b) {
			continue
		}
		if n == 0 {
			return scenario.Brokers(b)
		}
		n--
	}
	return 0
}

// obeyed reports whether an operator's command would take effect now. It is true of any other step.
func (p *player) obeyed(step *scenario.Step) bool {
	if step.Do != scenario.MoveLeader && step.Do != scenario.Set && step.Do != scenario.Elect {
		return true
	}
	if p.immune(scenario.Pause)&scenario.Controller != 0 {
		return false
	}
	return step.Do != scenario.MoveLeader || p.aim(step.Target, step.Partition, 0)&p.cluster.Partition(step.Partition).ISR != 0
}
