package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/ackcheck/ackcheck/internal/cli/outdir"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/suite/bughunt"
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
			folder, err := openFolder(cmd, out, bugsKind, nil)
			if err != nil {
				return err
			}
			o.Shrink = out != "" || len(names) > 0
			collectLessOften()
			start := time.Now()
			hunts, finished, huntErr := huntAll(cmd.Context(), bugs, o, jobs, folder)
			fmt.Fprintf(cmd.ErrOrStderr(), "%d of %d hunts finished in %.1f s\n", finished, len(bugs), time.Since(start).Seconds())
			verdict := reportHunts(cmd, hunts, format, finished < len(bugs))
			return cmp.Or(huntErr, verdict)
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

// huntAll saves each find as its hunt ends. It returns them all, whatever becomes of the other hunts.
func huntAll(ctx context.Context, bugs []model.Bug, o bughunt.Options, jobs int, folder *outdir.Folder) ([]*bughunt.Result, int, error) {
	hunts := make([]*bughunt.Result, len(bugs))
	var finished atomic.Int64
	var group errgroup.Group
	group.SetLimit(jobs)
	for i := range bugs {
		group.Go(func() (err error) {
			if hunts[i], err = bughunt.Hunt(ctx, &bugs[i], o); err == nil {
				finished.Add(1)
			} else if ctx.Err() != nil {
				err = nil
			}
			return errors.Join(err, saveHunt(folder, hunts[i]))
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(hunts, func(r *bughunt.Result) bool { return r == nil }), int(finished.Load()), err
}

func saveHunt(folder *outdir.Folder, h *bughunt.Result) error {
	if h == nil || h.Counterexample == nil {
		return nil
	}
	stem, err := folder.Add(h.Name, outdir.ScenarioExt, []byte(h.Counterexample.Scenario))
	h.Counterexample.File = stem + outdir.ScenarioExt
	return outError(err)
}

func reportHunts(cmd *cobra.Command, hunts []*bughunt.Result, format string, interrupted bool) error {
	var statuses []results.Status
	if interrupted {
		statuses = append(statuses, results.Inconclusive)
	}
	table := [][]string{{"bug", "source", "origin", "anomaly", "found", "control"}}
	var stories []string
	for _, h := range hunts {
		found, control := fmt.Sprint("in run ", h.Runs), "-"
		if !h.Found {
			found = "MISSED in " + english.Count(h.Runs, "run")
		}
		inControl := h.Control != nil && h.Control.Found
		statuses = append(statuses, judge.Hunt(h.Found, inControl))
		if inControl {
			control = fmt.Sprint("FAIL in run ", h.Control.Runs)
		} else if h.Control != nil {
			control = "clean in " + english.Count(h.Control.Runs, "run")
		}
		table = append(table, []string{h.Name, h.Source, string(h.Origin), h.Anomaly, found, control})
		if x := h.Counterexample; x != nil {
			stories = append(append(stories, "", h.Name+", with "+english.Count(x.Faults, "fault")+":"), x.Story.Lines...)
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
			fmt.Fprintln(&text, "\nINCONCLUSIVE: interrupted, and the hunts and controls that had not finished are left out.")
		}
	}
	if err := show(cmd.OutOrStdout(), text.String()); err != nil {
		return err
	}
	return exitWith(judge.Overall(statuses...))
}
