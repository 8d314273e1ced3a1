package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck/internal/atomicfile"
	"github.com/ackcheck/ackcheck/results"
)

var formats = map[string]func(*results.Report, io.Writer) error{
	"text":     writeText,
	"json":     (*results.Report).WriteJSON,
	"markdown": (*results.Report).WriteMarkdown,
	"csv":      (*results.Report).WriteCSV,
	"html":     (*results.Report).WriteHTML,
	"junit":    (*results.Report).WriteJUnit,
}

// outputFlags say where a report goes, and in what form.
type outputFlags struct{ format, out string }

func (f *outputFlags) register(cmd *cobra.Command) {
	names := slices.Sorted(maps.Keys(formats))
	cmd.Flags().StringVar(&f.format, "format", "text", "what to print: "+strings.Join(names, ", "))
	cmd.Flags().StringVar(&f.out, "out", "", "save report.json and every counterexample in this `folder`")
	complete(cmd, "format", names...)
	// A mistake here must not wait until the search is over.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.format = strings.ToLower(f.format); formats[f.format] == nil {
			return fmt.Errorf("--format must be one of %s, not %q", strings.Join(names, ", "), f.format)
		}
		return checkFolder(f.out)
	}
}

// emit prints a report, saves it if asked to, and returns the error for its exit status.
func emit(cmd *cobra.Command, report *results.Report, f *outputFlags) error {
	taken := fileNames{}
	for i := range report.Cells {
		c := &report.Cells[i]
		if c.Counterexample != nil {
			c.Counterexample.File = taken.claim(c.Slug()) + ".yaml"
		}
	}
	if err := formats[f.format](report, cmd.OutOrStdout()); err != nil {
		return err
	}
	if f.out != "" {
		if err := save(report, f.out); err != nil {
			return err
		}
		warnOfLeftovers(cmd, report, f.out)
	}
	switch report.Status() {
	case results.Failed:
		return errFailed
	case results.Inconclusive:
		return errInconclusive
	default:
		return nil
	}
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

func save(report *results.Report, dir string) error {
	for i := range report.Cells {
		if x := report.Cells[i].Counterexample; x != nil {
			if err := saveText(filepath.Join(dir, filepath.Base(x.File)), x.Scenario); err != nil {
				return err
			}
		}
	}
	return atomicfile.Write(filepath.Join(dir, "report.json"), report.WriteJSON)
}

// warnOfLeftovers names the counterexamples that an earlier search left for cells
// that have none now. They are not deleted: they may be someone's only copy.
func warnOfLeftovers(cmd *cobra.Command, report *results.Report, dir string) {
	entries, _ := os.ReadDir(dir) // It has just been written to.
	for _, entry := range entries {
		saved := func(c results.Cell) bool { return c.Counterexample != nil && c.Counterexample.File == entry.Name() }
		if ok, _ := filepath.Match("acks-*-min-isr-*.yaml", entry.Name()); ok && !slices.ContainsFunc(report.Cells, saved) {
			warn(cmd, filepath.Join(dir, entry.Name())+" is left from an earlier search, and is not in this report")
		}
	}
}

func saveText(path, text string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func checkFolder(dir string) error {
	if dir == "" {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}
