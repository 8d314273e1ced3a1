package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/internal/page/markup"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// settingsFlags say what cluster to test, and under which faults.
type settingsFlags struct {
	layoutFlags
	acks                                   string
	minISR, rf, brokers, partitions, lossy int
	unclean, elr, fsync, bugFixed          bool
	set, faults                            []string
	bug                                    string
	operations                             bool
	backup                                 time.Duration
}

// settingFlagNames maps the flags that stand for one Kafka setting to its name.
var settingFlagNames = [][2]string{{"acks", "acks"}, {"min-isr", "min.insync.replicas"}, {"unclean", "unclean.leader.election.enable"}}

func (f *settingsFlags) register(cmd *cobra.Command, acks string, minISR int, faults []string) {
	f.layoutFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.acks, "acks", acks, "the producers' acks: 0, 1 or all")
	flags.IntVar(&f.minISR, "min-isr", minISR, "min.insync.replicas")
	flags.BoolVar(&f.unclean, "unclean", false, "unclean.leader.election.enable")
	flags.IntVar(&f.rf, "rf", 3, "replication factor, from 1 to 7")
	flags.IntVar(&f.brokers, "brokers", 0, "number of brokers (default: the replication factor, and 2 more with --operations)")
	flags.IntVar(&f.partitions, "partitions", 1, "number of partitions")
	flags.BoolVar(&f.elr, "elr", true, "eligible leader replicas; off by default before Kafka 4.1, and in a cluster upgraded from there")
	flags.BoolVar(&f.fsync, "fsync", false, "flush.messages=1")
	flags.StringArrayVar(&f.set, "set", nil, "any other Kafka setting, as `name=value`; may be repeated; an unknown name lists those that are modelled")
	flags.StringSliceVar(&f.faults, "faults", faults, "fault `classes`: process, power, disk, outage, and with --zones zone")
	flags.IntVar(&f.lossy, "lossy", 1, "how many power losses or wipes the classes power and disk hold")
	flags.BoolVar(&f.operations, "operations", false, "also reassign, roll, change min ISR and delete records, as far as that keeps the promise")
	flags.DurationVar(&f.backup, "backup", 0, "add a backup with this `lag`, and end each story with what it holds")
	flags.StringVar(&f.bug, "bug", "", "switch on a known Kafka bug by `name`")
	flags.BoolVar(&f.bugFixed, "bug-fixed", false, "with --bug: put its rule back on, or fix a flaw that Kafka still has")
	complete(cmd, "acks", "0", "1", "all")
	complete(cmd, "faults", "process", "power", "disk", "zone", "outage")
	complete(cmd, "bug", bugNames()...)
}

func complete(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // It fails only for a flag that does not exist.
}

func bugNames() []string {
	var names []string
	for _, bug := range model.Bugs() {
		names = append(names, bug.Name)
	}
	return names
}

func (f *settingsFlags) usualMinISR() scenario.Setting {
	return scenario.Setting{Name: "min.insync.replicas", Value: strconv.Itoa(max(1, min(2, f.rf)))}
}

// given returns the Kafka settings that the command line sets, in either way.
func (f *settingsFlags) given(cmd *cobra.Command) ([]scenario.Setting, error) {
	var given []scenario.Setting
	for _, names := range settingFlagNames {
		if flag := cmd.Flags().Lookup(names[0]); flag.Changed {
			given = append(given, scenario.Setting{Name: names[1], Value: flag.Value.String()})
		}
	}
	if f.fsync {
		given = append(given, scenario.Setting{Name: "flush.messages", Value: "1"})
	} else if cmd.Flags().Changed("fsync") {
		given = append(given, scenario.Setting{Name: "flush.messages", Value: strconv.Itoa(math.MaxInt)})
	}
	for _, text := range f.set {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("--set takes name=value, not %q", text)
		}
		given = append(given, scenario.Setting{Name: strings.ToLower(strings.TrimSpace(name)), Value: value})
	}
	return given, agree(given)
}

// agree refuses two values for one setting, of which the safer might win unnoticed.
func agree(given []scenario.Setting) error {
	for i, second := range given {
		for _, first := range given[:i] {
			a, b := scenario.DefaultConfig(), scenario.DefaultConfig()
			if first.Name == second.Name && a.Set(first.Name, first.Value) == nil && b.Set(second.Name, second.Value) == nil && a != b {
				return fmt.Errorf("the command line gives both %s and %s", first, second)
			}
		}
	}
	return nil
}

// templates returns a template for each release and fault class: the defaults, with the command line on top.
func (f *settingsFlags) templates(cmd *cobra.Command, defaults ...scenario.Setting) ([]scenario.Scenario, error) {
	given, err := f.given(cmd)
	if err != nil {
		return nil, err
	}
	s := scenario.DefaultSettings()
	s.Topics[0].RF, s.Topics[0].Partitions, s.Brokers, s.Bug, s.BugFixed = f.rf, f.partitions, f.brokers, f.bug, f.bugFixed
	if f.operations && f.brokers == 0 { // Replicas need somewhere to move to.
		s.Brokers = min(max(f.rf, 0)+2, scenario.MaxBrokers)
	}
	if err := f.layOut(cmd, &s); err != nil {
		return nil, err
	}
	for _, setting := range append(defaults, given...) {
		if err := s.Set(setting.Name, setting.Value); err != nil {
			return nil, err
		}
	}
	releases, err := f.releases(cmd)
	if err != nil {
		return nil, err
	}
	if releases == nil {
		releases = []scenario.Release{""}
	}
	var templates []scenario.Scenario
	for _, release := range releases {
		s := s
		if s.SetRelease(release); cmd.Flags().Changed("elr") {
			s.ELR = f.elr
		}
		classes, err := f.underClasses(s)
		if err != nil {
			return nil, err
		}
		templates = append(templates, classes...)
	}
	return templates, nil
}

func (f *settingsFlags) underClasses(s scenario.Settings) ([]scenario.Scenario, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if f.lossy < 1 || f.lossy > scenario.MaxRF {
		return nil, fmt.Errorf("--lossy must be from 1 to %d, not %d", scenario.MaxRF, f.lossy)
	}
	if len(f.faults) == 0 {
		return nil, errors.New("--faults must name a class: process, power, disk, zone or outage")
	}
	var templates []scenario.Scenario
	for _, name := range f.faults {
		class, err := scenario.ParseFaultClass(name)
		if err != nil {
			return nil, err
		}
		template := scenario.Scenario{Settings: s, Faults: class, Operations: f.operations, Backup: f.backup}
		if (class == scenario.Power || class == scenario.Disk) && f.lossy > 1 {
			template.Lossy = f.lossy
		}
		if err := template.Validate(); err != nil {
			return nil, err
		}
		templates = append(templates, template)
	}
	if f.lossy > 1 && !slices.ContainsFunc(templates, func(t scenario.Scenario) bool { return t.Lossy > 1 }) {
		return nil, errors.New("--lossy is for --faults power or disk")
	}
	return templates, nil
}

// spacedBool adds a hint to the error for an argument that was meant as a flag's value.
func spacedBool(arg string, err error) error {
	if arg = strings.ToLower(arg); arg == "true" || arg == "false" {
		return fmt.Errorf("%w; a switch takes its value after =, as in --unclean=%s", err, arg)
	}
	return err
}

// warnOfSettings gives each warning once, though several templates may share it.
func warnOfSettings(cmd *cobra.Command, templates []scenario.Scenario) {
	var warnings []string
	for i := range templates {
		warnings = append(warnings, templates[i].Settings.Warnings()...)
	}
	slices.Sort(warnings)
	warn(cmd, slices.Compact(warnings)...)
}

func warn(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", markup.Terminal(warning))
	}
}

// searchFlags say how much to search, and how to check.
type searchFlags struct {
	runs, jobs, exhaustive              int
	seed                                uint64
	shard, linearizability              string
	strictReads, withFlaws, failOnFlaws bool
	duration                            time.Duration
}

func (f *searchFlags) register(cmd *cobra.Command, runs int) {
	flags := cmd.Flags()
	flags.IntVar(&f.runs, "runs", runs, "runs for each cell")
	flags.Uint64Var(&f.seed, "seed", results.DefaultSeed, "seed of the search")
	flags.IntVar(&f.jobs, "jobs", 0, "runs at once (default: one for each core)")
	flags.IntVar(&f.exhaustive, "exhaustive", 0, "run every schedule of up to `K` steps, at most 5, in place of random ones")
	flags.StringVar(&f.shard, "shard", "", "run part `I/N` of the search, counting from 1, for ackcheck report to merge")
	flags.DurationVar(&f.duration, "duration", 0, "search for this long, or until --runs if that is given")
	flags.StringVar(&f.linearizability, "linearizability", string(checker.Sweep), "sweep, or porcupine for the slower reference")
	flags.BoolVar(&f.strictReads, "strict-reads", false, "count a stale read as an anomaly")
	flags.BoolVar(&f.withFlaws, "with-flaws", false, "search Kafka as released; otherwise its known flaws are fixed, and tried apart")
	flags.BoolVar(&f.failOnFlaws, "fail-on-flaws", false, "fail if a known flaw in Kafka loses records under the settings")
	complete(cmd, "linearizability", string(checker.Sweep), string(checker.Porcupine))
}

func (f *searchFlags) options(cmd *cobra.Command) (ackcheck.SearchOptions, error) {
	o := ackcheck.SearchOptions{Runs: f.runs, Seed: f.seed, Jobs: f.jobs, Exhaustive: f.exhaustive}
	o.Check = checker.Options{Linearizability: checker.Method(strings.ToLower(f.linearizability)), StrictReads: f.strictReads}
	o.WithFlaws, o.Story = f.withFlaws, f.failOnFlaws
	switch changed := cmd.Flags().Changed; {
	case o.Check.Linearizability != checker.Sweep && o.Check.Linearizability != checker.Porcupine:
		return o, fmt.Errorf("--linearizability must be sweep or porcupine, not %q", f.linearizability)
	case f.runs < 1:
		return o, fmt.Errorf("--runs must be at least 1, not %d", f.runs)
	case changed("jobs") && (f.jobs < 1 || f.jobs > maxJobs):
		return o, fmt.Errorf("--jobs must be from 1 to %d, not %d", maxJobs, f.jobs)
	case changed("duration") && f.duration <= 0:
		return o, fmt.Errorf("--duration must be above zero, not %s", f.duration)
	case changed("exhaustive") && (f.exhaustive < 1 || f.exhaustive > ackcheck.MaxExhaustive):
		return o, fmt.Errorf("--exhaustive must be from 1 to %d, not %d", ackcheck.MaxExhaustive, f.exhaustive)
	case changed("exhaustive") && changed("runs"):
		return o, errors.New("--exhaustive decides the number of runs, so it cannot go with --runs")
	case changed("duration") && !changed("runs"):
		o.Runs = math.MaxInt32
	}
	if f.shard != "" {
		first, second, _ := strings.Cut(f.shard, "/")
		index, err1 := strconv.Atoi(first)
		count, err2 := strconv.Atoi(second)
		if err1 != nil || err2 != nil || index < 1 || index > count {
			return o, fmt.Errorf("--shard takes I/N with I from 1 to N, such as 1/4, not %q", f.shard)
		}
		o.Shard = &results.Shard{Index: index, Count: count}
	}
	return o, nil
}

const maxJobs = 1024

// bounded applies --duration.
func (f *searchFlags) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, f.duration)
}
