package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/audit/input"
	"github.com/ackcheck/ackcheck/internal/english"
	"github.com/ackcheck/ackcheck/scenario"
)

// Options says how to judge.
type Options struct {
	input.Options
	// Require adds fault classes to the gate.
	Require []scenario.FaultClass
	Waivers []Waiver
	// FailOnFlaws fails a topic that loses records to a known flaw in Kafka.
	FailOnFlaws bool
	// Seed is the one that the Simulator searches with, for the record.
	Seed uint64
}

// Simulator searches each configuration under every fault class, and returns a
// Trial for each, in order. It only measures: Run adds the promise and judges.
// Shrinking is costly, so only the class that tell picks, if any, gets a Loss.
type Simulator func(configs []Config, tell func(*Trial) scenario.FaultClass) ([]Trial, error)

// auditor gathers the configurations that need a Trial, and simulates each once.
type auditor struct {
	*Report
	gate     gate
	simulate Simulator
	index    map[Config]int
	waiting  []Config
}

// trialOf returns the index that the configuration's Trial has after the next flush.
func (a *auditor) trialOf(c Config) int {
	c = c.effective()
	if _, known := a.index[c]; !known {
		a.index[c] = len(a.index)
		a.waiting = append(a.waiting, c)
	}
	return a.index[c]
}

func (a *auditor) flush(tell func(*Trial) scenario.FaultClass) error {
	if len(a.waiting) == 0 {
		return nil
	}
	trials, err := a.simulate(a.waiting, tell)
	if err != nil {
		return err
	}
	for _, t := range trials {
		for i := range t.Cells {
			cell := &t.Cells[i]
			cell.Promised, cell.Doubt = t.promised(cell.Faults), t.doubt(cell.Faults)
			cell.Survives = cell.survives()
		}
	}
	a.Trials, a.waiting = append(a.Trials, trials...), nil
	return nil
}

// Run judges every topic of the inventory.
func Run(inventory *input.Inventory, options Options, simulate Simulator) (*Report, error) {
	topics, notes, err := inventory.Join(options.Options)
	if err != nil {
		return nil, err
	}
	a := auditor{gate: newGate(options.Require...), simulate: simulate, index: map[Config]int{}}
	a.Report = &Report{Version: formatVersion, Require: a.gate, Seed: options.Seed,
		Topics: make([]Topic, len(topics)), Trials: []Trial{}, Unread: []Unread{}, Notes: append([]string{}, notes...)}
	_, acksGiven := options.Missing[input.Acks]
	for _, u := range inventory.Unread {
		if u.OnlyAcks && acksGiven {
			a.Notes = append(a.Notes, u.At.String()+": --acks stands in for an acks that was not read")
			continue
		}
		a.Unread = append(a.Unread, Unread{u.At.String(), u.Form, u.Advice})
	}
	configs := make([]Config, len(topics))
	for i := range topics {
		a.Topics[i] = describe(&topics[i])
		configs[i] = a.plan(&a.Topics[i], &topics[i])
	}
	if err := a.flush(a.gate.cheapestLoss); err != nil {
		return nil, err
	}
	if err := a.judge(configs); err != nil {
		return nil, err
	}
	for i := range topics {
		if t, lacks := &a.Topics[i], shortfalls(&topics[i]); t.Verdict == Pass && len(lacks) > 0 {
			t.Verdict, t.Mend, t.Reasons = Inconclusive, nil, lacks
		} else {
			t.Reasons = append(t.Reasons, lacks...)
		}
	}
	if options.FailOnFlaws {
		a.failOnFlaws()
	}
	a.waive(options.Waivers)
	a.Verdict = a.overall()
	return a.Report, nil
}

func (a *auditor) failOnFlaws() {
	for i := range a.Topics {
		t := &a.Topics[i]
		if t.Trial == nil {
			continue
		}
		if flaws := a.gate.flaws(&a.Trials[*t.Trial]); len(flaws) > 0 {
			t.Verdict, t.Mend = Fail, nil // The mend was chosen without regard to them.
			t.Reasons = append(t.Reasons, "it loses records to known flaws in Kafka: "+strings.Join(flaws, ", "))
		}
	}
}

// shortfalls says what the simulation takes for granted and the cluster lacks.
func shortfalls(t *input.Topic) []string {
	var lacks []string
	if p := t.Platform; t.TooFewBrokers() {
		lacks = append(lacks, fmt.Sprintf("the results below need %s, and %s states %d",
			english.Count(int(t.Values[input.RF].N), "broker"), p.BrokersAt, p.Brokers))
	}
	if t.Platform.Ephemeral {
		lacks = append(lacks, "the results below need disks that outlive a restart; use persistent storage")
	}
	return lacks
}

func describe(from *input.Topic) Topic {
	t := Topic{Name: from.Name, Cluster: from.Cluster, At: from.At.String(), Notes: from.Notes,
		Kafka: from.Platform.Version.String(), KafkaFrom: from.Platform.VersionFrom, ELR: from.Platform.ELR, ELRFrom: from.Platform.ELRFrom}
	var c Config
	for _, s := range input.Settings() {
		v := from.Values[s]
		source := Source{Setting: s.String(), Origin: string(v.Origin), At: v.At.String(), Why: v.Why}
		if v.Known() {
			source.Value, c = s.Format(v.N), c.with(s, v.N)
		}
		t.Sources = append(t.Sources, source)
	}
	t.RF = ifDecided(from.Values[input.RF], c.RF)
	t.MinISR = ifDecided(from.Values[input.MinISR], c.MinISR)
	t.Unclean = ifDecided(from.Values[input.Unclean], c.Unclean)
	t.Fsync = ifDecided(from.Values[input.FlushMessages], c.Fsync)
	t.Acks = ifDecided(from.Values[input.Acks], c.Acks)
	return t
}

func ifDecided[T any](v input.Value, decided T) *T {
	if !v.Known() || v.Origin == input.Assumed {
		return nil
	}
	return &decided
}

var supplyingFlags = []string{input.RF: "--rf", input.MinISR: "--min-isr", input.Unclean: "--unclean", input.FlushMessages: "--fsync", input.Acks: "--acks"}

// plan books the topic's Trial and returns its configuration, or finds it
// inconclusive. Unknown values leave it so unless they cannot save it.
func (a *auditor) plan(t *Topic, from *input.Topic) Config {
	possible := completions(from)
	usual := possible[0]
	// Flushing only ever adds to a promise, so it can stay unknown unless the gate turns on it.
	flushMatters := !a.gate.couldPass(usual) && (slices.Contains(a.gate, scenario.Power) || slices.Contains(a.gate, scenario.Outage))
	var missing []string
	for _, s := range input.Settings() {
		if from.Values[s].Known() || s == input.FlushMessages && !flushMatters {
			continue
		}
		missing = append(missing, fmt.Sprintf("%s is unknown; add the input that sets it, or give %s", s, supplyingFlags[s]))
		t.Supposing = append(t.Supposing, s.String()+"="+s.Format(candidates[s][0]))
	}
	switch {
	case usual.RF > scenario.MaxRF:
		t.Verdict, t.Supposing = Inconclusive, nil
		t.Reasons = []string{fmt.Sprintf("RF %d is past the simulator's limit of %d", usual.RF, scenario.MaxRF)}
	case len(missing) > 0 && slices.ContainsFunc(possible, a.gate.couldPass):
		t.Verdict, t.Reasons, t.Supposing = Inconclusive, missing, nil
	default:
		t.Trial = new(a.trialOf(usual))
	}
	return usual
}

// judge gives a verdict to each topic that has a Trial, and a mend that a Trial of its own confirms.
func (a *auditor) judge(configs []Config) error {
	type proposal struct {
		Mend
		gate gate
	}
	proposals := map[Config]*proposal{}
	for i := range a.Topics {
		t := &a.Topics[i]
		if t.Trial == nil {
			continue
		}
		trial := &a.Trials[*t.Trial]
		t.Verdict, t.Reasons = a.gate.judge(trial)
		t.CheapestLoss = a.gate.cheapestLoss(trial)
		if proposals[configs[i]] != nil {
			continue
		}
		p := &proposal{gate: a.gate}
		if t.Verdict == Pass {
			p.gate = newGate(append(slices.Clone(a.gate), t.CheapestLoss)...)
		}
		var mended Config
		p.Changes, mended = p.gate.mend(configs[i])
		p.Trial, proposals[configs[i]] = a.trialOf(mended), p
	}
	if err := a.flush(func(*Trial) scenario.FaultClass { return "" }); err != nil {
		return err
	}
	for i := range a.Topics {
		if p := proposals[configs[i]]; a.Topics[i].Trial != nil && len(p.Changes) > 0 {
			if verdict, _ := p.gate.judge(&a.Trials[p.Trial]); verdict == Pass {
				a.Topics[i].Mend = &p.Mend
			}
		}
	}
	return nil
}

func (r *Report) count(v Verdict) int {
	n := 0
	for i := range r.Topics {
		if r.Topics[i].Verdict == v {
			n++
		}
	}
	return n
}

func (r *Report) overall() Verdict {
	switch {
	case r.count(Fail) > 0:
		return Fail
	case r.count(Inconclusive) > 0 || len(r.Unread) > 0 || len(r.Topics) == 0:
		return Inconclusive
	default:
		return Pass
	}
}

// worstFirst returns the topics in the order that people read them.
func (r *Report) worstFirst() []*Topic {
	order := []Verdict{Fail, Inconclusive, Waived, Pass}
	topics := make([]*Topic, len(r.Topics))
	for i := range topics {
		topics[i] = &r.Topics[i]
	}
	slices.SortStableFunc(topics, func(a, b *Topic) int {
		return cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict))
	})
	return topics
}
