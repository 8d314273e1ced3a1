package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/scenario"
)

// layoutFlags say which Kafka to test, and how it is spread out.
type layoutFlags struct {
	versions                    []string
	zones, controllers, logDirs int
	zoneLatency                 time.Duration
	combined                    bool
	// installed is the release of the real brokers, if the runs are on those.
	installed scenario.Release
}

func (f *layoutFlags) register(cmd *cobra.Command) {
	var names []string
	for _, p := range kafka.All {
		names = append(names, p.Name)
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.versions, "kafka-version", nil,
		fmt.Sprintf("Kafka's `release`, from %s to %s, or a list to compare (default %s)", names[0], names[len(names)-1], kafka.Default))
	flags.IntVar(&f.zones, "zones", 0, "spread brokers, controllers and replicas over `N` zones")
	flags.DurationVar(&f.zoneLatency, "zone-latency", 0, "delay of every message between zones, such as 20ms; at most 500ms")
	flags.IntVar(&f.controllers, "controllers", 0, "size of the controller quorum (default: one controller, in no zone, that loses nothing)")
	flags.BoolVar(&f.combined, "combined", false, "run the controllers in the first brokers' processes; 3 of them, unless --controllers is given")
	flags.IntVar(&f.logDirs, "log-dirs", 0, "log directories of each broker; with several, a dead disk can be just one of them (default 1)")
	complete(cmd, "kafka-version", names...)
}

// useBrokers takes the release from the jars of real brokers.
func (f *layoutFlags) useBrokers(cmd *cobra.Command, traits cluster.Traits) error {
	if !strings.Contains(traits.Name, " "+traits.Release.String()+".") {
		warn(cmd, traits.Name+" is newer than ackcheck, so it is held to the promises of "+traits.Release.String())
	}
	asked, err := f.releases(cmd)
	if f.installed = traits.Release; err == nil && asked != nil && !slices.Equal(asked, []scenario.Release{f.installed}) {
		return fmt.Errorf("--kafka-version does not match the brokers, which are %s; leave it out, or change --kafka-home", traits.Name)
	}
	return err
}

// releases returns those that take the place of the default or of a file's own, oldest first.
func (f *layoutFlags) releases(cmd *cobra.Command) ([]scenario.Release, error) {
	if f.installed != "" {
		return []scenario.Release{f.installed}, nil
	}
	if cmd.Flags().Changed("kafka-version") && len(f.versions) == 0 {
		return nil, errors.New("--kafka-version must name a release, such as 3.9")
	}
	var releases []scenario.Release
	for _, text := range f.versions {
		release, err := scenario.ParseRelease(text)
		if err != nil {
			return nil, err
		}
		releases = append(releases, release)
	}
	index := func(r scenario.Release) int { return slices.Index(kafka.All, kafka.Of(r)) }
	slices.SortFunc(releases, func(a, b scenario.Release) int { return index(a) - index(b) })
	return slices.Compact(releases), nil
}

func (f *layoutFlags) layOut(cmd *cobra.Command, s *scenario.Settings) error {
	for _, name := range []string{"zones", "controllers", "log-dirs"} {
		if n, _ := cmd.Flags().GetInt(name); n < 1 && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s must be at least 1, not %d", name, n)
		}
	}
	s.LogDirs = f.logDirs
	s.Zones, s.ZoneLatency, s.Controllers, s.Combined = f.zones, f.zoneLatency, f.controllers, f.combined
	return nil
}
