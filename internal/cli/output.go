package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck/internal/cli/outdir"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/view"
	"github.com/ackcheck/ackcheck/results"
)

// outputFlags say where a report goes, and in what form.
type outputFlags struct {
	format formatFlag
	out    string

	folder *outdir.Folder
	kept   map[*results.Counterexample]bool
	// saveErr waits for the end, as one file that cannot be saved must not cost the others.
	saveErr error
}

// register takes the test for the files that the command reads from a folder.
func (f *outputFlags) register(cmd *cobra.Command, reads func(path string) bool) {
	f.format.register(cmd, page.JSON, page.Markdown, page.CSV, page.JUnit, page.HTML)
	cmd.Flags().StringVar(&f.out, "out", "", "save report.json and every counterexample in this `folder`")
	// A mistake here must not wait until the search is over.
	cmd.PreRunE = func(_ *cobra.Command, paths []string) (err error) {
		awaitStdin(cmd, paths)
		f.kept = map[*results.Counterexample]bool{}
		if f.folder, err = openFolder(cmd, f.out, reportKind, inputFiles(paths, reads)); err != nil {
			return err
		}
		return f.format.check()
	}
}

func (f *outputFlags) note(err error) { f.saveErr = errors.Join(f.saveErr, err) }

// keep names a cell's counterexample and saves it, once.
func (f *outputFlags) keep(c *results.Cell) {
	if x := c.Counterexample; x != nil && !f.kept[x] {
		stem, err := f.folder.Add(c.Slug(), outdir.ScenarioExt, []byte(x.Scenario))
		f.note(err)
		x.File = stem + outdir.ScenarioExt
		f.kept[x] = true
	}
}

// emit judges a report, saves it if asked to, then prints it, and returns the error for its exit status.
func emit(cmd *cobra.Command, report *results.Report, policy judge.Policy, f *outputFlags) error {
	policy.Report(report)
	for i := range report.Cells {
		f.keep(&report.Cells[i])
	}
	f.note(f.folder.Replace(reportFile, report.WriteJSON))
	if f.out != "" {
		warnOfLeftovers(cmd, report, f.out)
	}
	if err := errors.Join(outError(f.saveErr), f.format.print(cmd, view.Of(report))); err != nil {
		return err
	}
	return exitWith(report.Status())
}

// fileNames are those given out in one folder.
type fileNames map[string]bool

// claim returns stem, with a number after it if that is what makes it new.
func (taken fileNames) claim(stem string) string {
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	taken[name] = true
	return name
}

// warnOfLeftovers names the counterexamples that were not set aside, and are not this report's.
func warnOfLeftovers(cmd *cobra.Command, report *results.Report, dir string) {
	entries, _ := os.ReadDir(dir) // It has just been written to.
	for _, entry := range entries {
		saved := func(c results.Cell) bool { return c.Counterexample != nil && c.Counterexample.File == entry.Name() }
		if ok, _ := filepath.Match("acks-*-min-isr-*.yaml", entry.Name()); ok && !slices.ContainsFunc(report.Cells, saved) {
			warn(cmd, filepath.Join(dir, entry.Name())+" is left from an earlier search, and is not in this report")
		}
	}
}

// abandon emits what was found before an error, which decides the exit status.
func abandon(cmd *cobra.Command, report *results.Report, policy judge.Policy, f *outputFlags, cause error) error {
	if err := emit(cmd, report, policy, f); exitStatus(err) == 2 {
		return errors.Join(cause, err)
	}
	return cause
}
