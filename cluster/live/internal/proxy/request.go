package proxy

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/internal/broker/wiretap"
	"github.com/ackcheck/ackcheck/scenario"
)

// The client ids of ackcheck's own connections.
const (
	// ClientID is for producers and consumers, which are scenario.Clients.
	ClientID = "ackcheck-client"
	// OperatorID is for commands and observation, which no fault touches.
	OperatorID = "ackcheck-operator"
)

// maxFrame is above Kafka's socket.request.max.bytes.
const maxFrame = 128 << 20

const raftClient = "raft-client-"

// A node calls itself "2" to the controller, "raft-client-2" when it fetches
// metadata, and "broker-2-fetcher-0" to a leader.
var nodeClientID = regexp.MustCompile(`^(?:` + raftClient + `|broker-)?(\d+)(?:-|$)`)

// brokerClientID is how one broker names itself to another.
var brokerClientID = regexp.MustCompile(`^broker-\d+-(fetcher|txn)`)

// isOutsideClient reports whether a request to a node comes from no party of the cluster's own.
func isOutsideClient(clientID string, node scenario.Nodes) bool {
	return node&scenario.Controller == 0 && clientID != ClientID && clientID != OperatorID && !brokerClientID.MatchString(clientID)
}

// callerOf names the end of a link that a client id stands for. A node's id is its bit in scenario.Nodes.
func callerOf(clientID string, voters scenario.Nodes) (scenario.Nodes, error) {
	switch clientID {
	case ClientID:
		return scenario.Clients, nil
	case OperatorID:
		return 0, nil
	}
	if match := nodeClientID.FindStringSubmatch(clientID); match != nil {
		if id, err := strconv.Atoi(match[1]); err == nil && id <= scenario.MaxBrokers+scenario.MaxControllers {
			node := scenario.Nodes(1) << id
			if node&voters != 0 && (id > scenario.MaxBrokers || strings.HasPrefix(clientID, raftClient)) {
				node |= scenario.Controller
			}
			return node, nil
		}
	}
	return 0, fmt.Errorf("a connection with the client id %q belongs to no known party, so network faults would miss it", clientID)
}

// trafficOf returns AllTraffic for a request of no named kind, such as the
// ApiVersions that opens a connection to the controller.
func trafficOf(node scenario.Nodes, r wiretap.Request) scenario.Traffic {
	switch {
	case node&scenario.Controller == 0:
		return scenario.Data
	case strings.HasPrefix(r.ClientID, raftClient):
		return scenario.Metadata
	case r.Key == kmsg.BrokerRegistration, r.Key == kmsg.BrokerHeartbeat:
		return scenario.Heartbeats
	case r.Key == kmsg.AlterPartition:
		return scenario.Proposals
	}
	return scenario.AllTraffic
}
