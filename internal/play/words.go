package play

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// At begins a message about a step.
func At(s *scenario.Scenario, step *scenario.Step) string {
	if step.Line == 0 {
		return fmt.Sprintf("step {%s}: ", step)
	}
	return fmt.Sprintf("%s:%d: ", s.File, step.Line)
}

// DescribeNodes returns "brokers 1,2 and the controller".
func DescribeNodes(n scenario.Nodes) string {
	var parts []string
	list := func(noun string, numbers scenario.Nodes) {
		if numbers.Len() > 1 {
			noun += "s"
		}
		if numbers != 0 {
			parts = append(parts, noun+" "+numbers.String())
		}
	}
	var voters scenario.Nodes
	for voter := range n.Voters() {
		voters |= scenario.Brokers(history.BrokerID(voter))
	}
	list("broker", n&scenario.FirstBrokers(scenario.MaxBrokers))
	list("controller", voters)
	if n&scenario.Controller != 0 {
		parts = append(parts, "the controller")
	}
	if n&scenario.Clients != 0 {
		parts = append(parts, "the clients")
	}
	return strings.Join(parts, " and ")
}

// DescribeCure words the end of a fault.
func DescribeCure(a *cluster.Action) string {
	switch target := DescribeNodes(a.Target); {
	case a.Do == scenario.Pause:
		return "resume " + target
	case a.Do == scenario.FailDisk && a.DropDir:
		return "restart " + target + " cleanly, without the failed directory"
	case a.Do == scenario.FailDisk:
		return "restart " + target + " cleanly, with the failed directory replaced"
	case a.Do == scenario.FillDisk:
		return "free space on " + target + ", and start it"
	case a.Do == scenario.Drift:
		return "the clock of " + target + " runs true again"
	case a.Do == scenario.Jump:
		return "set the clock of " + target + " right"
	case a.Do.EndsProcess():
		return "start " + target
	case a.Do == scenario.Strand:
		return "deliver the stranded request of " + target
	default:
		return fmt.Sprintf("end the %s fault on %s", a.Do, target)
	}
}

// DescribeCommand words an operator's step.
func DescribeCommand(step *scenario.Step) string {
	switch {
	case step.ClusterWide:
		return "set " + step.Setting.String() + " for the cluster"
	case step.Do == scenario.Set:
		return "set " + step.Setting.String()
	case step.Do == scenario.Elect:
		return "force an unclean election"
	case step.Do == scenario.Reassign && step.Throttle > 0:
		return fmt.Sprintf("reassign to %s, at %d bytes a second", DescribeReplicas(step.Replicas.IDs()), step.Throttle)
	case step.Do == scenario.Reassign:
		return "reassign to " + DescribeReplicas(step.Replicas.IDs())
	case step.Do == scenario.CancelReassignment:
		return "cancel the reassignment"
	case step.Do == scenario.Roll && step.Hasty:
		return "restart each broker as soon as the last is up"
	case step.Do == scenario.Roll:
		return "restart each broker once every ISR is full"
	case step.Do == scenario.DeleteRecords:
		return "delete the records up to " + cmp.Or(step.Record, "the high watermark")
	default:
		return "delete the topic"
	}
}

// DescribeReplicas keeps their order, as kafka-topics does: "2,3,1".
func DescribeReplicas(replicas []history.BrokerID) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(replicas), "[]"), " ", ",")
}

// Describe words a fault.
func Describe(a *cluster.Action) string {
	if a.Do.OnNetwork() {
		return describeNetworkFault(a)
	}
	target := DescribeNodes(a.Target)
	switch a.Do {
	case scenario.Stop:
		return "stop " + target + " cleanly"
	case scenario.PowerLoss:
		if a.Torn {
			return "power loss on " + target + ", which tears its unsynced writes"
		}
		return "power loss on " + target
	case scenario.FlipBit:
		return "a bit flips on the disk of " + target
	case scenario.FailWrites:
		return "writes fail on " + target
	case scenario.FailSyncs:
		return "syncs fail on " + target
	case scenario.Drift:
		return fmt.Sprintf("the clock of %s runs %s %s", target, max(a.Rate, -a.Rate), signed(int64(a.Rate), "fast", "slow"))
	case scenario.Jump:
		return fmt.Sprintf("the clock of %s jumps %s by %s", target, signed(int64(a.Jump), "forward", "back"), a.Jump.Abs())
	case scenario.Act:
		return a.Name + " on " + target
	case scenario.Wipe:
		return "wipe the disk of " + target
	case scenario.SlowDisk:
		return fmt.Sprintf("slow the disk of %s by %s", target, a.Delay)
	case scenario.MoveLeader:
		return "move the leader to " + target
	case scenario.FailDisk:
		return "a log directory of " + target + " fails"
	case scenario.DropDisk:
		return "stop " + target + " cleanly, and take a directory out of its log.dirs"
	case scenario.FillDisk, scenario.NoSpace:
		return "the disk of " + target + " fills"
	default:
		return string(a.Do) + " " + target
	}
}

func signed(n int64, above, below string) string {
	if n < 0 {
		return below
	}
	return above
}

func describeNetworkFault(a *cluster.Action) string {
	near, far := DescribeNodes(a.Target), DescribeNodes(a.Peer)
	if a.Do == scenario.Cut && a.Direction == scenario.BothWays && a.Traffic == scenario.AllTraffic {
		return "cut " + near + " off from " + far
	}
	what := "traffic"
	if a.Traffic != scenario.AllTraffic {
		what = string(a.Traffic)
	}
	if a.Do == scenario.Strand {
		what = "the next request of the " + what
	}
	if a.Do.OnDatagrams() {
		what = a.Rate.String() + " of the datagrams"
	}
	if a.Do == scenario.Duplicate || a.Do == scenario.Reorder {
		what += ", up to " + a.Delay.String() + " late,"
	}
	if a.Do == scenario.Slow {
		what += " by " + a.Delay.String()
	}
	switch a.Direction {
	case scenario.Outbound:
		return fmt.Sprintf("%s %s from %s to %s", a.Do, what, near, far)
	case scenario.Inbound:
		return fmt.Sprintf("%s %s from %s to %s", a.Do, what, far, near)
	default:
		return fmt.Sprintf("%s %s between %s and %s", a.Do, what, near, far)
	}
}

// DescribeOutcome returns an operation's outcome, and its error if it has one.
func DescribeOutcome(op *history.Op) string {
	if op.Note == "" {
		return op.Outcome.String()
	}
	return op.Outcome.String() + " (" + op.Note + ")"
}

func plural(noun string) string {
	for _, end := range []string{"s", "x", "ch", "sh"} {
		if strings.HasSuffix(noun, end) {
			return noun + "es"
		}
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && strings.TrimRight(stem, "aeiou") == stem {
		return stem + "ies"
	}
	return noun + "s"
}

var numberedBrokers = regexp.MustCompile(`\bbrokers? \d`)

// Reword puts a system's own noun, if it has one, into this file's words, which name no record.
func Reword(text, noun string) string {
	if noun == "" {
		return text
	}
	return numberedBrokers.ReplaceAllStringFunc(text, func(match string) string {
		word, number, _ := strings.Cut(match, " ")
		if word == "brokers" {
			return plural(noun) + " " + number
		}
		return noun + " " + number
	})
}
