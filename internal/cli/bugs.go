package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/ackcheck/ackcheck/internal/bughunt"
	"github.com/ackcheck/ackcheck/internal/english"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
)

func newBugs() *cobra.Command {
	var (
		o           bughunt.Options
		jobs        int
		list        bool
		format, out string
	)
	cmd := &cobra.Command{
		Use:   "bugs [NAME...]",
		Short: "Switch on each known Kafka bug, and measure how soon the search finds it",
		Long: `Turns off one of Kafka's safety rules at a time and hunts the resulting bug with the same
nemesis as every other search. It fails if a bug is not found, or if a control shows one.`,
		Example: `  ackcheck bugs
  ackcheck bugs truncate-to-hw --control --out found`,
		ValidArgs: bugNames(),
		RunE: func(cmd *cobra.Command, names []string) error {
			bugs, err := chooseBugs(names)
			switch format = strings.ToLower(format); {
			case err != nil:
				return err
			case format != "text" && format != "json":
				return fmt.Errorf("--format must be text or json, not %q", format)
			case o.Runs < 1:
				return fmt.Errorf("--runs must be at least 1, not %d", o.Runs)
			case jobs < 1 || jobs > maxJobs:
				return fmt.Errorf("--jobs must be from 1 to %d, not %d", maxJobs, jobs)
			case list && (o.Control || out != ""):
				return errors.New("--list hunts nothing, so it cannot go with --control or --out")
			case list:
				return listBugs(cmd, bugs)
			case len(names) == 0:
				bugs = slices.DeleteFunc(bugs, func(b model.Bug) bool { return b.Unhunted })
			}
			if err := checkFolder(out); err != nil {
				return err
			}
			o.Shrink = out != "" || len(names) > 0
			collectLessOften()
			start := time.Now()
			hunts, err := huntAll(cmd.Context(), bugs, o, jobs)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%d of %d hunts finished in %.1f s\n", len(hunts), len(bugs), time.Since(start).Seconds())
			return reportHunts(cmd, hunts, format, out, len(hunts) < len(bugs))
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.Runs, "runs", 200_000, "the most runs to spend on each bug")
	flags.Uint64Var(&o.Seed, "seed", results.DefaultSeed, "seed of the search")
	flags.BoolVar(&o.Control, "control", false, "hunt each again with its rule back on, for ten times as many runs")
	flags.IntVar(&jobs, "jobs", runtime.GOMAXPROCS(0), "hunts at once")
	flags.BoolVar(&list, "list", false, "list the bugs, and hunt none")
	flags.StringVar(&format, "format", "text", "what to print: text or json")
	flags.StringVar(&out, "out", "", "save a shrunk scenario for each bug in this `folder`")
	complete(cmd, "format", "text", "json")
	return cmd
}

func chooseBugs(names []string) ([]model.Bug, error) {
	all := model.Bugs()
	if len(names) == 0 {
		return all, nil
	}
	var chosen []model.Bug
	for _, name := range names {
		i := slices.IndexFunc(all, func(b model.Bug) bool { return strings.EqualFold(b.Name, name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no known bug called %q; `ackcheck bugs --list` names them", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func listBugs(cmd *cobra.Command, bugs []model.Bug) error {
	table := [][]string{{"bug", "source", "origin", "what goes wrong"}}
	for _, b := range bugs {
		table = append(table, []string{b.Name, b.Source, string(b.Origin), b.About})
	}
	var text strings.Builder
	columns(&text, table)
	return show(cmd.OutOrStdout(), text.String())
}

// huntAll returns the hunts that finished before any interruption.
func huntAll(ctx context.Context, bugs []model.Bug, o bughunt.Options, jobs int) ([]*bughunt.Result, error) {
	hunts := make([]*bughunt.Result, len(bugs))
	var group errgroup.Group
	group.SetLimit(jobs)
	for i := range bugs {
		group.Go(func() (err error) {
			hunts[i], err = bughunt.Hunt(ctx, &bugs[i], o)
			return err
		})
	}
	if err := group.Wait(); err != nil && ctx.Err() == nil {
		return nil, err
	}
	return slices.DeleteFunc(hunts, func(r *bughunt.Result) bool { return r == nil }), nil
}

func reportHunts(cmd *cobra.Command, hunts []*bughunt.Result, format, out string, interrupted bool) error {
	var verdict error
	if interrupted {
		verdict = errInconclusive
	}
	table := [][]string{{"bug", "source", "origin", "anomaly", "found", "control"}}
	var stories []string
	for _, h := range hunts {
		found, control := fmt.Sprint("in run ", h.Runs), "-"
		if !h.Found {
			found, verdict = "MISSED in "+english.Count(h.Runs, "run"), errFailed
		}
		if h.Control != nil && h.Control.Found {
			control, verdict = fmt.Sprint("FAIL in run ", h.Control.Runs), errFailed
		} else if h.Control != nil {
			control = "clean in " + english.Count(h.Control.Runs, "run")
		}
		table = append(table, []string{h.Name, h.Source, string(h.Origin), h.Anomaly, found, control})
		if x := h.Counterexample; x != nil {
			x.File = h.Name + ".yaml"
			stories = append(append(stories, "", h.Name+", with "+english.Count(x.Faults, "fault")+":"), x.Story.Lines...)
			if out != "" {
				if err := saveText(filepath.Join(out, x.File), x.Scenario); err != nil {
					return err
				}
			}
		}
	}
	var text strings.Builder
	if format == "json" {
		_ = json.NewEncoder(&text).Encode(struct { // These types always encode.
			Version int               `json:"version"`
			Bugs    []*bughunt.Result `json:"bugs"`
		}{results.Version, hunts})
	} else {
		columns(&text, table)
		for _, line := range stories {
			fmt.Fprintln(&text, line)
		}
		if interrupted {
			fmt.Fprintln(&text, "\nINCONCLUSIVE: interrupted, and the hunts that had not finished are left out.")
		}
	}
	if err := show(cmd.OutOrStdout(), text.String()); err != nil {
		return err
	}
	return verdict
}
