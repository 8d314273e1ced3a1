package audit

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/audit/input"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// gate is the fault classes that a topic must survive. It also needs two copies of every record.
type gate []scenario.FaultClass

// newGate always holds Process, so a requirement can only raise it.
func newGate(require ...scenario.FaultClass) gate {
	return slices.DeleteFunc(scenario.FaultClasses(), func(c scenario.FaultClass) bool {
		return c != scenario.Process && !slices.Contains(require, c)
	})
}

// effective caps min ISR at RF, as Kafka does.
func (c Config) effective() Config {
	c.MinISR = min(c.MinISR, c.RF)
	return c
}

// Settings returns the configuration as a cluster with one topic.
func (c Config) Settings() scenario.Settings {
	s := scenario.DefaultSettings()
	s.Topics[0].RF, s.MinISR, s.Unclean, s.Acks, s.ELR = c.RF, c.MinISR, c.Unclean, c.Acks, c.ELR
	if c.Fsync {
		s.FlushMessages = 1
	}
	return s
}

func (c Config) promised(class scenario.FaultClass) bool {
	s := c.Settings()
	return s.Promise(0, class, 1).Acknowledged
}

func (c *Cell) survives() bool {
	searched := results.Cell{FailOn: scenario.TailLoss, Counts: results.Counts{
		Runs: c.Runs, RunsInconclusive: c.RunsInconclusive, RunsLosingAcked: c.RunsLosingAcked, Violations: c.Violations,
	}}
	return c.Promised && c.Doubt == "" && searched.Status() == results.Passed
}

// couldPass says where it is worth simulating. Only a Trial passes a topic.
func (g gate) couldPass(c Config) bool {
	return c.exists() && c.effective().MinISR >= 2 &&
		!slices.ContainsFunc(g, func(class scenario.FaultClass) bool { return !c.promised(class) || c.doubt(class) != "" })
}

func (g gate) judge(t *Trial) (verdict Verdict, reasons []string) {
	if t.RF < 2 {
		reasons = append(reasons, "RF is 1, so each record has one copy")
	} else if t.MinISR < 2 {
		reasons = append(reasons, "min ISR is 1, so a record can be acknowledged with one copy")
	}
	var undecided []string
	for _, class := range g {
		switch cell := t.Cell(class); {
		case cell.Survives:
		case cell.RunsLosingAcked > 0:
			reasons = append(reasons, fmt.Sprintf("it loses acknowledged records under %s faults", class))
		case cell.Violations > 0:
			reasons = append(reasons, fmt.Sprintf("it breaks a promise under %s faults", class))
		case !cell.Promised:
			reasons = append(reasons, fmt.Sprintf("it is not promised to survive %s faults", class))
		case cell.Doubt != "" && t.Kafka == losesOnWipe:
			reasons = append(reasons, cell.Doubt)
		case cell.Doubt != "":
			undecided = append(undecided, cell.Doubt)
		default:
			undecided = append(undecided, fmt.Sprintf("too few runs under %s faults were conclusive", class))
		}
	}
	switch {
	case len(reasons) > 0:
		return Fail, reasons
	case len(undecided) > 0:
		return Inconclusive, undecided
	default:
		return Pass, nil
	}
}

// flaws lists the known flaws that lose records under the gate's classes.
func (g gate) flaws(t *Trial) []string {
	var names []string
	for _, class := range g {
		names = append(names, t.Cell(class).KnownFlaws...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// cheapestLoss returns the mildest class that loses. It prefers a required one, whose story explains the verdict.
func (g gate) cheapestLoss(t *Trial) scenario.FaultClass {
	for _, class := range slices.Concat(g, scenario.FaultClasses()) {
		if t.Cell(class).RunsLosingAcked > 0 {
			return class
		}
	}
	return ""
}

// remedies are the changes that a mend is made of, the cheapest to live with
// first. Min ISR above 2 is not among them: it buys safety with blocked writes.
var remedies = []struct {
	text  string
	apply func(*Config)
}{
	{"acks=all", func(c *Config) { c.Acks = history.AcksAll }},
	{"unclean.leader.election.enable=false", func(c *Config) { c.Unclean = false }},
	{"min.insync.replicas=2", func(c *Config) { c.MinISR = max(c.MinISR, 2) }},
	{"replication.factor=3", func(c *Config) { c.RF = max(c.RF, 3) }},
	{"eligible.leader.replicas.version=1", func(c *Config) { c.ELR = true }},
	{"flush.messages=1", func(c *Config) { c.Fsync = true }},
	{"kafka.version=" + input.Modelled.String(), func(c *Config) { c.Kafka = "" }},
}

// mend returns the fewest remedies that could take c through the gate, and what they make of it.
func (g gate) mend(c Config) (changes []string, mended Config) {
	sets := make([]uint, 1<<len(remedies))
	for i := range sets {
		sets[i] = uint(i)
	}
	slices.SortStableFunc(sets, func(a, b uint) int { return cmp.Compare(bits.OnesCount(a), bits.OnesCount(b)) })
	for _, set := range sets {
		changes, mended = nil, c
		for i, r := range remedies {
			if set&(1<<i) != 0 {
				r.apply(&mended)
				changes = append(changes, r.text)
			}
		}
		if g.couldPass(mended) {
			return changes, mended
		}
	}
	return nil, c
}

// candidates lists, for each setting, values to try for an unknown one: first the
// usual choice, and then all that could make a difference to the gate.
var candidates = [][]int64{
	input.RF:            {3, 2, 4, 5, 6, 7},
	input.MinISR:        {2, scenario.MaxRF},
	input.Unclean:       {0},
	input.FlushMessages: {input.Never, 1},
	input.Acks:          {int64(history.AcksAll)},
}

// completions returns what the topic's configuration may be, the usual one first.
func completions(t *input.Topic) []Config {
	all := []Config{{ELR: t.Platform.ELR, Kafka: olderRelease(t.Platform.Version)}}
	for _, s := range input.Settings() {
		values := candidates[s]
		if v := t.Values[s]; v.Known() {
			values = []int64{v.N}
		}
		var next []Config
		for _, c := range all {
			for _, n := range values {
				next = append(next, c.with(s, n))
			}
		}
		all = next
	}
	return all
}

func (c Config) with(s input.Setting, n int64) Config {
	switch s {
	case input.RF:
		c.RF = int(n)
	case input.MinISR:
		c.MinISR = int(n)
	case input.Unclean:
		c.Unclean = n != 0
	case input.FlushMessages:
		c.Fsync = n == 1 // Any other count acknowledges records that are not on disk.
	case input.Acks:
		c.Acks = history.Acks(n)
	}
	return c
}
