package page

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/english"
)

// Class defines a class of faults, under the name that --faults and --require give it.
// Lossy is how many power losses or dead disks it holds.
func Class(name string, lossy int) Term {
	losses := "1 power loss"
	if lossy > 1 {
		losses = fmt.Sprint(lossy, " power losses")
	}
	return Term{name, map[string]string{
		"process": "any number of broker kills",
		"power":   losses + " on a broker",
		"disk":    english.Count(max(lossy, 1), "dead disk"),
		"zone":    "1 zone losing power",
		"outage":  "any number of kills and power losses",
	}[name]}
}

var glossary = []Term{
	{"fault class", "What may go wrong in a run. Each class also has any number of pauses, network partitions, leader moves and clean restarts."},
	{"RF", "The replication factor: how many brokers keep a copy of each partition."},
	{"ISR", "The in-sync replicas: the brokers that Kafka counts as caught up with the partition's leader."},
	{"min ISR", "min.insync.replicas: with fewer in the ISR, acks=all writes are refused."},
	{"ELR", "The eligible leader replicas: brokers that have left the ISR and are still trusted to hold every committed record."},
	{"acks", "Whom a producer waits for before a record counts as acknowledged: the whole ISR (all), the leader (1) or nobody (0)."},
	{"committed", "Below the high watermark, the offset up to which the whole ISR has the log. Consumers see only committed records."},
	{"unclean", "unclean.leader.election.enable: a broker outside the ISR may be made leader."},
	{"fsync", "flush.messages=1: each record is forced to disk. Without it, a power loss takes what was not yet flushed."},
	{"flush", "flush.messages: at 1, each record is forced to disk. Otherwise a power loss takes what was not yet flushed."},
	{"promise", "What Kafka's design guarantees under given settings and faults. Many losses break no promise."},
	{"mend", "The smallest change of settings that was found to take a topic through the gate."},
	{"LOST", "A committed record was lost."},
	{"tail", "A record was lost that had been acknowledged, but not yet committed."},
	{"(3)", "It took 3 faults together, the fewest found. It is neither odds nor a count of records."},
	{"no loss", "Kafka promises every acknowledged record here, and no run lost one. That is evidence, not proof."},
	{"rare loss", "No run lost a record with Kafka's known flaws fixed, but at least one of those flaws does."},
	{"†", "In rare races, known flaws in Kafka lose committed records here."},
	{"not found", "Nothing is promised here, and the search was too short to show a loss. It does not mean safe."},
	{"anomaly", "Clients saw something else that one log cannot do, such as a record twice."},
	{"!!", "A promise was broken."},
	{"?", "Too few runs were conclusive."},
	{"linearizable", "Whether all clients saw one log, in real-time order. With acks 0 or 1 that covers only reads."},
	{"‡", "Not shown to be safe: " + kafka.UncleanIgnored + "."},
}

// Terms returns those of the glossary that are wanted, in its order.
func Terms(wanted func(name string) bool) []Term {
	return slices.DeleteFunc(slices.Clone(glossary), func(t Term) bool { return !wanted(t.Name) })
}

// Flaws defines known flaws of Kafka by their causes, each once.
func Flaws(names []string) []Term {
	var terms []Term
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		meaning := "A known flaw in Kafka"
		if cause := kafka.Cause(name); cause != "" {
			meaning += ": " + cause
		}
		terms = append(terms, Term{name, meaning + "."})
	}
	return terms
}
