package page

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/english"
)

// Class says what a class of faults is. Lossy is how many power losses or dead disks it holds.
func Class(name string, lossy int) string {
	losses := "1 power loss"
	if lossy > 1 {
		losses = fmt.Sprint(lossy, " power losses")
	}
	return map[string]string{
		"process": "any number of broker kills",
		"power":   losses + " on a broker",
		"disk":    english.Count(max(lossy, 1), "dead disk"),
		"zone":    "1 zone losing power",
		"outage":  "any number of kills and power losses",
	}[name]
}

var glossary = []Fact{
	{Name: "fault class", Value: "What may go wrong in a run. Each class also has any number of pauses, network partitions, leader moves and clean restarts."},
	{Name: "RF", Value: "The replication factor: how many brokers keep a copy of each partition."},
	{Name: "ISR", Value: "The in-sync replicas: the brokers that Kafka counts as caught up with the partition's leader."},
	{Name: "min ISR", Value: "min.insync.replicas: with fewer in the ISR, acks=all writes are refused."},
	{Name: "ELR", Value: "The eligible leader replicas: brokers that have left the ISR and are still trusted to hold every committed record."},
	{Name: "acks", Value: "Whom a producer waits for before a record counts as acknowledged: the whole ISR (all), the leader (1) or nobody (0)."},
	{Name: "committed", Value: "Below the high watermark, the offset up to which the whole ISR has the log. Consumers see only committed records."},
	{Name: "unclean", Value: "unclean.leader.election.enable: a broker outside the ISR may be made leader."},
	{Name: "fsync", Value: "flush.messages=1: each record is forced to disk. Without it, a power loss takes what was not yet flushed."},
	{Name: "flush", Value: "flush.messages: at 1, each record is forced to disk. Otherwise a power loss takes what was not yet flushed."},
	{Name: "promise", Value: "What Kafka's design guarantees under given settings and faults. Many losses break no promise."},
	{Name: "mend", Value: "The smallest change of settings that was found to take a topic through the gate."},
	{Name: "LOST", Value: "A committed record was lost."},
	{Name: "tail", Value: "A record was lost that had been acknowledged, but not yet committed."},
	{Name: "(3)", Value: "It took 3 faults together, the fewest found. It is neither odds nor a count of records."},
	{Name: "no loss", Value: "Kafka promises every acknowledged record here, and no run lost one. That is evidence, not proof."},
	{Name: "rare loss", Value: "No run lost a record with Kafka's known flaws fixed, but at least one of those flaws does."},
	{Name: "†", Value: "In rare races, known flaws in Kafka lose committed records here."},
	{Name: "not found", Value: "Nothing is promised here, and the search was too short to show a loss. It does not mean safe."},
	{Name: "anomaly", Value: "Clients saw something else that one log cannot do, such as a record twice."},
	{Name: "!!", Value: "A promise was broken."},
	{Name: "?", Value: "Too few runs were conclusive."},
	{Name: "linearizable", Value: "Whether all clients saw one log, in real-time order. With acks 0 or 1 that covers only reads."},
	{Name: "‡", Value: "Not shown to be safe: " + kafka.UncleanIgnored + "."},
}

// Terms returns those of the glossary that are wanted, in its order.
func Terms(wanted func(name string) bool) []Fact {
	return slices.DeleteFunc(slices.Clone(glossary), func(t Fact) bool { return !wanted(t.Name) })
}

// Flaws defines known flaws of Kafka by their causes, each once.
func Flaws(names []string) []Fact {
	var terms []Fact
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		meaning := "A known flaw in Kafka"
		if cause := kafka.Cause(name); cause != "" {
			meaning += ": " + cause
		}
		terms = append(terms, Fact{Name: name, Value: meaning + "."})
	}
	return terms
}
