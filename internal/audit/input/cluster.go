package input

import (
	"fmt"
	"slices"

	"github.com/ackcheck/ackcheck/scenario"
)

// cluster is what the inputs say about the brokers under some topics.
type cluster struct {
	platform Platform
	// defaults holds the weakest of the brokers' values, and is unset where no input speaks for them.
	defaults Values
	notes    []string
}

// kafkaDefault returns the value that a broker has when nothing sets it.
func kafkaDefault(s Setting, version Version) Value {
	v := Value{Origin: Default}
	switch s {
	case RF:
		v.N = 1
	case MinISR:
		v.N = int64(scenario.DefaultConfig().MinISR)
	case FlushMessages:
		v.N = Never
	case Unclean:
		if version.Before(uncleanOffSince) {
			v.N, v.Why = 1, "before Kafka "+uncleanOffSince.String()
		}
	}
	return v
}

func (b *broker) isDynamic() bool { return b.layer == clusterDynamic || b.layer == brokerDynamic }

// isWhole reports whether the source speaks for all of a broker's settings.
func (b *broker) isWhole() bool { return !b.isDynamic() && !b.controllerOnly }

func newCluster(brokers []broker, all []evidence, options *Options) *cluster {
	c := &cluster{platform: platformOf(all, options)}
	said := map[string]bool{}
	for _, e := range all {
		if e.note != "" && !said[e.note] {
			said[e.note] = true
			c.notes = append(c.notes, fmt.Sprintf("%s: %s", e.at, e.note))
		}
	}
	for s := range Acks {
		c.defaults[s] = c.weakest(s, brokers)
	}
	return c
}

// weakest applies Kafka's order of precedence. Where brokers differ, the weakest
// counts, since any of them may lead.
func (c *cluster) weakest(s Setting, brokers []broker) Value {
	var byLayer [effective + 1]Value
	var strongest Value
	var silentController *broker
	for i := range brokers {
		b := &brokers[i]
		v := b.values[s]
		switch {
		case v.isSet():
		case b.controllerOnly:
			silentController = b
		case b.elsewhere != "":
			v = Value{Origin: Unknown, At: b.at, Why: b.elsewhere}
		case b.isWhole():
			v = kafkaDefault(s, c.platform.Version)
		}
		byLayer[b.layer] = s.weaker(byLayer[b.layer], v)
		if !b.isDynamic() && v.Known() && (!strongest.isSet() || s.strength(v.N) > s.strength(strongest.N)) {
			strongest = v
		}
	}
	v := byLayer[effective]
	if !v.isSet() {
		if v = byLayer[clusterDynamic]; !v.isSet() && slices.ContainsFunc(brokers, func(b broker) bool { return b.isWhole() }) {
			v = byLayer[static]
		}
		// One broker's own value cannot speak for the others, so it can only weaken.
		if v.isSet() {
			v = s.weaker(v, byLayer[brokerDynamic])
		}
	}
	if v.Known() && strongest.isSet() && s.strength(strongest.N) > s.strength(v.N) {
		c.notes = append(c.notes, fmt.Sprintf("the brokers' files differ on %s, and the weaker value counts: %s has %s",
			brokerNames[s], strongest.At, s.Format(strongest.N)))
	}
	if silentController != nil && v.Known() && s != FlushMessages && s.strength(v.N) > s.strength(kafkaDefault(s, c.platform.Version).N) {
		c.notes = append(c.notes, fmt.Sprintf("%s: this controller leaves %s unset; controllers use their own value, so set it there too",
			silentController.at, brokerNames[s]))
	}
	return v
}
