package scenario

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ackcheck/ackcheck/history"
)

// Describe words a command, or a fault whose nodes and delay are fixed, as stories and traces do.
// Any other step is its action and its nodes.
func (s *Step) Describe() string {
	if words := s.Do.row().words; words != nil {
		return words(s)
	}
	return string(s.Do) + " " + s.Target.Nodes.Describe()
}

// DescribeCure words the end of such a fault, if it lasts.
func (s *Step) DescribeCure() string { return s.Do.row().cure(s) }

// Describe returns "brokers 1,2 and the controller".
func (n Nodes) Describe() string {
	var parts []string
	list := func(noun string, numbers Nodes) {
		if numbers.Len() > 1 {
			noun += "s"
		}
		if numbers != 0 {
			parts = append(parts, noun+" "+numbers.String())
		}
	}
	var voters Nodes
	for voter := range n.Voters() {
		voters |= Brokers(history.BrokerID(voter))
	}
	list("broker", n&allBrokers)
	list("controller", voters)
	if n&Controller != 0 {
		parts = append(parts, "the controller")
	}
	if n&Clients != 0 {
		parts = append(parts, "the clients")
	}
	return strings.Join(parts, " and ")
}

type wording func(*Step) string

func sayJust(text string) wording { return func(*Step) string { return text } }

// say puts the target into a format.
func say(format string) wording {
	return func(s *Step) string { return fmt.Sprintf(format, s.Target.Nodes.Describe()) }
}

// sayLinks puts the kind of traffic into a format.
func sayLinks(format string) wording {
	return func(s *Step) string { return s.onRoute(fmt.Sprintf(format, cmp.Or(s.Traffic, "traffic"))) }
}

func (s *Step) onRoute(what string) string {
	near, far := s.Target.Nodes.Describe(), s.Peer.Nodes.Describe()
	switch s.Direction {
	case Outbound:
		return fmt.Sprintf("%s %s from %s to %s", s.Do, what, near, far)
	case Inbound:
		return fmt.Sprintf("%s %s from %s to %s", s.Do, what, far, near)
	default:
		return fmt.Sprintf("%s %s between %s and %s", s.Do, what, near, far)
	}
}

func pick(yes bool, ifSo, otherwise string) string {
	if yes {
		return ifSo
	}
	return otherwise
}

func sayEnd(s *Step) string {
	return fmt.Sprintf("end the %s fault on %s", s.Do, s.Target.Nodes.Describe())
}

func sayAct(s *Step) string { return s.Name + " on " + s.Target.Nodes.Describe() }

func saySlow(s *Step) string { return sayLinks("%s by " + s.Delay.Fixed.String())(s) }

func saySlowDisk(s *Step) string { return say("slow the disk of %s by " + s.Delay.Fixed.String())(s) }

func saySet(s *Step) string {
	return "set " + s.Setting.String() + pick(s.ClusterWide, " for the cluster", "")
}

func sayCut(s *Step) string {
	if s.Direction == BothWays && s.Traffic == AllTraffic {
		return "cut " + s.Target.Nodes.Describe() + " off from " + s.Peer.Nodes.Describe()
	}
	return sayLinks("%s")(s)
}

func sayDatagrams(s *Step) string {
	return s.onRoute(s.Rate.String() + " of the datagrams" + pick(s.Do == Drop, "", ", up to "+s.Delay.Fixed.String()+" late,"))
}

func sayPowerLoss(s *Step) string {
	return "power loss on " + s.Target.Nodes.Describe() + pick(s.Torn, ", which tears its unsynced writes", "")
}

func sayDiskMended(s *Step) string {
	return "restart " + s.Target.Nodes.Describe() + " cleanly, " + pick(s.DropDir, "without the failed directory", "with the failed directory replaced")
}

func sayDrift(s *Step) string {
	return fmt.Sprintf("the clock of %s runs %s %s", s.Target.Nodes.Describe(), max(s.Rate, -s.Rate), pick(s.Rate < 0, "slow", "fast"))
}

func sayJump(s *Step) string {
	return fmt.Sprintf("the clock of %s jumps %s by %s", s.Target.Nodes.Describe(), pick(s.Jump < 0, "back", "forward"), s.Jump.Abs())
}

func sayReassign(s *Step) string {
	replicas := strings.NewReplacer("[", "", "]", "", " ", ",").Replace(fmt.Sprint(s.Replicas.IDs()))
	return "reassign to " + replicas + pick(s.Throttle > 0, fmt.Sprintf(", at %d bytes a second", s.Throttle), "")
}

func sayRoll(s *Step) string {
	return "restart each broker " + pick(s.Hasty, "as soon as the last is up", "once every ISR is full")
}

func sayDeleteRecords(s *Step) string {
	return "delete the records up to " + cmp.Or(s.Record, "the high watermark")
}
