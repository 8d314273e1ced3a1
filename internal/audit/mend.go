package audit

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/audit/input"
	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/scenario"
)

// remedy is one of the changes that a mend is made of.
type remedy struct {
	// setting is the one that it changes, to value. A change of the cluster has only its text.
	setting     input.Setting
	value, text string
	apply       func(*Config)
}

const (
	elrRemedy   = "eligible.leader.replicas.version=1"
	zonesRemedy = "each partition's replicas in different zones"
)

// remedies has the cheapest to live with first. Min ISR above 2 is not among them: it buys safety with blocked writes.
var remedies = []remedy{
	{setting: input.Acks, value: "all", apply: func(c *Config) { c.Acks = history.AcksAll }},
	{setting: input.Unclean, value: "false", apply: func(c *Config) { c.Unclean = false }},
	{setting: input.MinISR, value: "2", apply: func(c *Config) { c.MinISR = max(c.MinISR, 2) }},
	{setting: input.RF, value: "3", apply: func(c *Config) { c.RF = max(c.RF, 3) }},
	{text: zonesRemedy, apply: func(c *Config) { c.InOneZone = 0 }},
	{text: elrRemedy, apply: func(c *Config) { c.ELR = true }},
	{setting: input.FlushMessages, value: "1", apply: func(c *Config) { c.Fsync = true }},
	{text: "kafka.version=" + kafka.Default.Name, apply: func(c *Config) { c.Kafka = "" }},
	{text: "process.roles=broker, with controllers of their own", apply: func(c *Config) { c.Combined = false }},
}

// proposal is a mend before it is worded for a topic.
type proposal struct {
	remedies []remedy
	mended   Config
	gate     gate
	trial    int
}

// remedySets lists each set of remedies as bits, the smallest first.
var remedySets = func() []uint {
	sets := make([]uint, 1<<len(remedies))
	for i := range sets {
		sets[i] = uint(i)
	}
	slices.SortStableFunc(sets, func(a, b uint) int { return cmp.Compare(bits.OnesCount(a), bits.OnesCount(b)) })
	return sets
}()

// usualZones stands in for a number of zones that is not known.
const usualZones = 3

// propose returns the fewest remedies that could take c through the gate. What the
// gate needs to know and the inputs leave open, it supposes.
func (g gate) propose(c Config) *proposal {
	if c.Zones == 0 && slices.Contains(g, scenario.Zone) {
		c.Zones = usualZones
	}
	c.Assumed = c.Assumed && !slices.ContainsFunc(g, restsOnVersion)
	for _, set := range remedySets {
		p := &proposal{mended: c, gate: g}
		for i, r := range remedies {
			if set&(1<<i) != 0 {
				r.apply(&p.mended)
				p.remedies = append(p.remedies, r)
			}
		}
		if m := p.mended; g.couldPass(m) && !slices.ContainsFunc(g, func(class scenario.FaultClass) bool { return m.doubt(class) != "" }) {
			return p
		}
	}
	return &proposal{mended: c, gate: g}
}

// mendFor words the proposal for one topic, with all else that stands between it and a pass.
func (p *proposal) mendFor(t *Topic, from *input.Topic) *Mend {
	m := &Mend{Trial: p.trial}
	need := func(format string, args ...any) { m.Also = append(m.Also, fmt.Sprintf(format, args...)) }
	for _, r := range p.remedies {
		if r.text != "" {
			m.Changes, m.At = append(m.Changes, r.text), append(m.At, t.At)
			if r.text == elrRemedy && from.Shape.ZooKeeper {
				need("move from ZooKeeper to KRaft")
			} else if r.text == elrRemedy {
				need("show that ELR is on, with the output of kafka-features describe or with --elr")
			}
			continue
		}
		name, v := r.setting.String(), from.Values[r.setting]
		if t.Name == input.BrokerDefaults || r.setting == input.RF && (v.Origin == input.FromBroker || from.Undeclared) {
			name = r.setting.BrokerName()
		}
		name = cmp.Or(v.Key, name)
		m.Changes, m.At = append(m.Changes, name+"="+r.value), append(m.At, cmp.Or(v.At.String(), t.At))
		switch {
		case v.Origin == input.FromFlag:
			need("change %s to match", supplyingFlags[r.setting])
		case r.setting == input.RF && from.ReplicasAt != input.Place{}:
			need("reassign each partition to %s brokers", r.value)
		case v.Several && r.setting == input.Acks:
			need("set it in every producer, as others may be weak too")
		case v.Several:
			need("set %s in every input that decides it, as others may be weak too", name)
		case v.Origin == input.Default && v.At != input.Place{} && r.setting != input.Acks:
			need("set %s at %s", name, v.At)
		}
	}
	m.Also = append(m.Also, p.lacks(t, from)...)
	return m
}

// lacks lists what the mended topic would still be short of.
func (p *proposal) lacks(t *Topic, from *input.Topic) []string {
	var lacks []string
	if len(t.Supposing) > 0 {
		lacks = append(lacks, "state what was supposed: "+strings.Join(t.Supposing, ", "))
	}
	if from.Shape.Assumed && !p.mended.Assumed {
		lacks = append(lacks, "state the Kafka version, which was supposed to be "+p.mended.version().String())
	}
	if from.Unplaced != "" && p.mended.Zones > 0 {
		lacks = append(lacks, fmt.Sprintf("state the replicas' zones, of which %d were supposed", p.mended.Zones))
	}
	for _, obstacle := range from.Obstacles {
		lacks = append(lacks, "make the change take effect: "+obstacle)
	}
	for _, s := range shortfalls(from, p.mended) {
		lacks = append(lacks, s.cure)
	}
	return lacks
}
