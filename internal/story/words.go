package story

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file has Kafka's words, and those of any other system.

func (t *teller) kafka() bool { return t.Traits.Noun == "" }

func (t *teller) either(kafka, other string) string {
	if t.kafka() {
		return kafka
	}
	return other
}

func (t *teller) noun() string { return cmp.Or(t.Traits.Noun, "broker") }

func (t *teller) reword(text string) string { return play.Reword(text, t.Traits.Noun) }

func (t *teller) nodes(n scenario.Nodes) string { return t.reword(n.Describe()) }

func (t *teller) server(b history.BrokerID) string { return t.nodes(scenario.Brokers(b)) }

// plainErrors words the errors of the stock client, which borrows Kafka's names for them.
var plainErrors = map[string]string{
	"NOT_LEADER_OR_FOLLOWER": "it found no leader",
	"NETWORK_EXCEPTION":      "the connection broke",
	"REQUEST_TIMED_OUT":      "no answer came in time",
	"REFUSED":                "it was refused",
	"UNKNOWN":                "it was abandoned",
	"UNSUPPORTED":            "it is not supported",
}

// describeFailure words an operation that did not succeed.
func (t *teller) describeFailure(op *history.Op) string {
	outcome := "failed"
	if op.Outcome == history.Info {
		outcome = "outcome unknown"
	}
	switch plain, known := plainErrors[op.Note]; {
	case op.Note == "":
		return outcome
	case known && !t.kafka():
		return outcome + "; " + plain
	default:
		return outcome + "; the last error was " + op.Note
	}
}

// epoch is the one that the story gives for a state, or none. Kafka's changes more often than its leader does.
func (t *teller) epoch(s *cluster.PartitionState) history.LeaderEpoch {
	if t.kafka() || s.Inferred || s.Leader == 0 {
		return history.NoEpoch
	}
	return s.Epoch
}

func (t *teller) describeState(elected bool) string {
	s := &t.state
	if s.Deleted {
		return "the topic is gone"
	}
	parts := []string{"Leader: " + scenario.Brokers(s.Leader).String()}
	add := func(when bool, part ...string) {
		if when {
			parts = append(parts, strings.Join(part, ""))
		}
	}
	add(t.epoch(s) != history.NoEpoch, "Epoch: ", fmt.Sprint(s.Epoch))
	add(t.moves, "Replicas: ", play.DescribeReplicas(s.Replicas))
	add(t.Traits.Controller, t.either("Isr: ", "In sync: "), s.ISR.String())
	add(t.Traits.Controller && (t.kafka() && t.Scenario.Settings.ELR || s.ELR != 0), t.either("Elr: ", "Eligible: "), s.ELR.String())
	add(t.watermark != history.NoOffset, t.either("HW: ", "Committed below: "), fmt.Sprint(t.watermark))
	switch {
	case !elected || s.Leader == 0:
	case s.Inferred:
		add(true, "(it acknowledges a write)")
	case t.final && t.Traits.MovesLeaders && (s.Election == cluster.PreferredElection || s.Election == ""):
		add(true, "(during the final reads, which make each replica lead in turn)")
	case s.Election != "" && t.kafka():
		add(true, "(", string(s.Election), " election)")
	}
	return strings.Join(parts, "  ")
}

// describeSettings gives those of Kafka's that decide what is durable, as they were at the start.
func (t *teller) describeSettings() string {
	if !t.kafka() || !t.Traits.Controller {
		return ""
	}
	settings := &t.Scenario.Settings
	topic, _ := settings.Locate(t.partition)
	config := settings.Configured(topic)
	onOff := map[bool]string{true: "on", false: "off"}
	text := fmt.Sprintf("Settings: RF %d, min ISR %d, unclean election %s, ELR %s, fsync %s",
		topic.RF, config.MinISR, onOff[config.Unclean], onOff[settings.ELR], onOff[config.FlushMessages == 1])
	if kafka.Of(settings.Kafka) != kafka.Default {
		text += ", Kafka " + settings.Kafka.String()
	}
	if settings.Bug != "" && !settings.BugFixed {
		text += ", with the bug " + settings.Bug
	}
	return text
}

func (t *teller) describeProbe(v history.Value) string {
	if t.OutsideClients != nil {
		return "a record of its own to see that writes work"
	}
	return t.RecordName(v) + " to see that writes work"
}
