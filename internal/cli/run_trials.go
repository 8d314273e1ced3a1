package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/remote"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/play"
	"github.com/ackcheck/ackcheck/nemesis"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	defaultClusterRun = 2 * time.Minute
	// maxClusterRecords keeps a history within what check reads.
	maxClusterRecords = 20_000_000
)

// clusterTrial is one run on a cluster that is already running.
type clusterTrial struct {
	*scenario.Scenario
	about    string
	warnings []string
	// duration and faults are those of a schedule that was drawn.
	duration time.Duration
	faults   []scenario.Action
}

// watches reports whether the run leaves the trouble to something else.
func (t *clusterTrial) watches() bool { return t.duration > 0 && len(t.faults) == 0 }

func (r *runCommand) clusterTrials(backend *remote.Backend, paths []string) (trials []clusterTrial, err error) {
	if len(paths) > 0 {
		return r.fileTrials(backend, paths)
	}
	duration := cmp.Or(r.search.duration, defaultClusterRun)
	if rate := r.cluster.rate; rate < 1 || duration > scenario.MaxSpan || float64(rate)*duration.Seconds() > maxClusterRecords || rate > maxClusterRecords {
		return nil, fmt.Errorf("--rate must be at least 1, and a run at most %v and %d records", scenario.MaxSpan, maxClusterRecords)
	}
	templates, err := r.settings.templates(r.cmd, append(backend.TopicDefaults(), backend.ClientSettings()...)...)
	if err != nil {
		return nil, err
	}
	warnOfSettings(r.cmd, templates)
	for i := range templates {
		t, err := r.drawTrial(&templates[i], backend.Traits(), duration)
		if err == nil {
			err = backend.Fit(t.Scenario)
		}
		if err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	return trials, nil
}

func (r *runCommand) fileTrials(backend *remote.Backend, paths []string) (trials []clusterTrial, err error) {
	if err := r.refuseShapeFlags("duration"); err != nil {
		return nil, err
	}
	scenarios, err := r.loadAll(paths)
	if err != nil {
		return nil, err
	}
	for _, s := range scenarios {
		if s.Runs > 0 {
			return nil, fmt.Errorf("%s is a search; on a running cluster, give its settings as flags, with --duration", s.File)
		}
		t, elr := clusterTrial{Scenario: s, about: s.File}, s.Settings.ELR
		if err := backend.Fit(s); err != nil {
			return nil, fmt.Errorf("%s cannot run on this cluster: %w", s.File, err)
		}
		if elr != s.Settings.ELR {
			t.warnings = append(t.warnings, fmt.Sprintf("the file has elr: %t, and ran with the cluster's %t", elr, s.Settings.ELR))
		}
		for _, setting := range backend.ClientSettings() {
			t.warnings = append(t.warnings, setting.Name+" is taken from the scenario, and not from --command-config")
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// classFaults gives each class that can be drawn the fault that makes it what it is.
var classFaults = map[scenario.FaultClass]scenario.Action{
	scenario.Process: scenario.Kill, scenario.Power: scenario.PowerLoss, scenario.Outage: scenario.PowerLoss, scenario.Disk: scenario.Wipe,
}

func (r *runCommand) drawTrial(s *scenario.Scenario, traits cluster.Traits, duration time.Duration) (clusterTrial, error) {
	const producers, consumers = 4, 2
	t, topic, chief := clusterTrial{Scenario: s, duration: duration}, s.Settings.Topics[0], classFaults[s.Faults]
	watching := r.cluster.options.Hooks == "" && r.search.duration > 0
	switch {
	case watching:
	case !traits.Supports(chief) && (s.Faults != scenario.Process || r.cmd.Flags().Changed("faults")):
		return t, fmt.Errorf("--faults %s needs a hook for %s", s.Faults, chief)
	default:
		for _, fault := range []scenario.Action{chief, scenario.Pause, scenario.MoveLeader, scenario.Stop, scenario.Cut, scenario.Kill} {
			pointless := fault == scenario.MoveLeader && topic.RF == 1
			if traits.Supports(fault) && s.Faults.Allows(fault) && !pointless && !slices.Contains(t.faults, fault) {
				t.faults = append(t.faults, fault)
			}
		}
		if t.faults == nil {
			return t, errors.New("there is no fault to draw: give --hooks, or --duration to watch while something else makes the trouble")
		}
		if !traits.Supports(chief) {
			t.warnings = append(t.warnings, "there is no hook for kill, so no broker was killed")
		}
	}
	s.Seed = r.search.seed
	s.Steps = nemesis.Turns(s, t.faults, duration)
	s.Workload = scenario.Workload{
		Shape: scenario.Steady, Producers: producers, Consumers: consumers, Keyed: true, Interval: producers * time.Second / time.Duration(r.cluster.rate),
	}
	t.about = fmt.Sprintf("%v at %d records a second with acks=%s, under the faults %v", duration, r.cluster.rate, s.Settings.Acks, t.faults)
	return t, nil
}

// shortfalls says how a drawn run tested less than it set out to.
func (t *clusterTrial) shortfalls(f *play.Facts) (warnings []string) {
	if t.duration == 0 {
		return nil
	}
	for _, fault := range t.faults {
		if !slices.ContainsFunc(f.Faults, func(fired play.Fault) bool { return fired.Do == fault }) {
			warnings = append(warnings, fmt.Sprintf("the run ended before any %s; give a longer --duration", fault))
		}
	}
	if t.watches() {
		warnings = append(warnings, "ackcheck made no fault, and saw "+english.Count(f.ChangesSeen(), "change")+" of a leader or an ISR")
	}
	if sent, asked := sends(&f.History), int(t.duration/t.Workload.Interval)*t.Workload.Producers; sent < asked*9/10 {
		warnings = append(warnings, fmt.Sprintf("only %d of the %d records that --rate asks for were sent", sent, asked))
	}
	return warnings
}
