package scenario

import (
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/ackcheck/ackcheck/history"
)

// Nodes is a set of brokers, which may also hold controllers and the clients.
type Nodes uint32

// The members of Nodes that are not single brokers.
const (
	// Controller is whichever controller is active. In a network fault it is
	// every member of the quorum, so that it makes no difference which.
	Controller Nodes = 1
	Clients    Nodes = 1 << 31

	allBrokers Nodes = (1<<MaxBrokers - 1) << 1
	allVoters  Nodes = (1<<MaxControllers - 1) << (MaxBrokers + 1)
)

const voterPrefix = "controller-"

// Voter returns the nth member of the controller quorum, counting from 1.
func Voter(n int) Nodes { return 1 << uint(MaxBrokers+n) }

// Voters yields the numbers of the quorum's members in the set, lowest first.
func (n Nodes) Voters() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := n & allVoters; rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros32(uint32(rest)) - MaxBrokers) {
				return
			}
		}
	}
}

// Brokers returns the set of the given brokers. It ignores the id 0, no broker.
func Brokers(ids ...history.BrokerID) Nodes {
	var n Nodes
	for _, id := range ids {
		n |= 1 << uint(id)
	}
	return n &^ Controller
}

// FirstBrokers returns the set of brokers 1 to n.
func FirstBrokers(n int) Nodes { return (1<<uint(n) - 1) << 1 }

// Has reports whether the broker is in the set.
func (n Nodes) Has(id history.BrokerID) bool { return id > 0 && n&(1<<uint(id)) != 0 }

// Len counts the members. The clients count as one.
func (n Nodes) Len() int { return bits.OnesCount32(uint32(n)) }

// First returns the lowest broker id in the set, or 0.
func (n Nodes) First() history.BrokerID {
	n &^= Controller | Clients | allVoters
	if n == 0 {
		return 0
	}
	return history.BrokerID(bits.TrailingZeros32(uint32(n)))
}

// IDs yields the brokers in the set, lowest first.
func (n Nodes) IDs() iter.Seq[history.BrokerID] {
	return func(yield func(history.BrokerID) bool) {
		for rest := n &^ (Controller | Clients | allVoters); rest != 0; rest &= rest - 1 {
			if !yield(history.BrokerID(bits.TrailingZeros32(uint32(rest)))) {
				return
			}
		}
	}
}

// String lists the members as kafka-topics does, such as "1,2". The empty set is "none".
func (n Nodes) String() string {
	var names []string
	for id := range n.IDs() {
		names = append(names, strconv.Itoa(int(id)))
	}
	for voter := range n.Voters() {
		names = append(names, voterPrefix+strconv.Itoa(voter))
	}
	if n&Controller != 0 {
		names = append(names, "controller")
	}
	if n&Clients != 0 {
		names = append(names, "clients")
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ",")
}
