package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cli/outdir"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/page/markup"
	"github.com/ackcheck/ackcheck/internal/vocabulary"
)

// The files that check writes under --out.
const (
	checkResultFile  = "check.json"
	checkDrawingFile = "not-linearizable.html"
)

type checkFlags struct {
	format                          formatFlag
	method, out                     string
	allow                           []string
	strictReads, strictTransactions bool
}

func newCheck() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check HISTORY",
		Short: "Check a history recorded anywhere",
		Long: `Check a history for lost, duplicated and reordered records, and for linearizability.

HISTORY is ackcheck's JSON Lines, or the history.edn, history.txt or folder of a run
of Jepsen's or Maelstrom's Kafka workload. It may be gzipped, and - is stdin.
docs/histories.md describes the formats and the anomalies.

Exit status: 0 valid, 1 invalid, 2 bad usage or input, 3 inconclusive.`,
		Example: `  ackcheck check store/latest
  ackcheck check --allow duplicate,unseen --format json history.edn.gz
  my-harness | ackcheck check --out results -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("check takes one history file, or - for stdin, and was given %d", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	f.format.register(cmd, page.JSON)
	flags.StringSliceVar(&f.allow, "allow", nil, "count anomalies of this `kind`, and do not fail on them; one that breaks linearizability needs not-linearizable too (repeatable)")
	flags.StringVar(&f.method, "linearizability", string(checker.Sweep), "sweep, or porcupine for the slower reference")
	flags.BoolVar(&f.strictReads, "strict-reads", false, "fail on stale empty polls and old latest offsets, which Kafka allows")
	flags.BoolVar(&f.strictTransactions, "strict-transactions", false, "fail on cycles that need the order of writes, which Kafka allows")
	flags.StringVar(&f.out, "out", "", "write "+checkResultFile+", and any "+checkDrawingFile+", into this `folder`")
	complete(cmd, "allow", vocabulary.Anomalies...)
	complete(cmd, "linearizability", string(checker.Sweep), string(checker.Porcupine))
	return cmd
}

func (f *checkFlags) options() (checker.Options, error) {
	o := checker.Options{Linearizability: checker.Method(strings.ToLower(f.method)), StrictReads: f.strictReads, StrictTransactions: f.strictTransactions}
	if err := f.format.check(); err != nil {
		return o, err
	}
	if o.Linearizability != checker.Sweep && o.Linearizability != checker.Porcupine {
		return o, fmt.Errorf("--linearizability must be sweep or porcupine, not %q", f.method)
	}
	kinds := checker.Kinds()
	for _, name := range f.allow {
		// Jepsen prints kinds as keywords.
		bare := strings.TrimPrefix(strings.TrimSpace(name), ":")
		i := slices.IndexFunc(kinds, func(k checker.Kind) bool { return strings.EqualFold(string(k), bare) })
		if i < 0 {
			return o, fmt.Errorf("--allow %q is no kind of anomaly; the kinds are %s", name, strings.Join(vocabulary.Anomalies, ", "))
		}
		o.Allow = append(o.Allow, kinds[i])
	}
	return o, nil
}

func (f *checkFlags) run(cmd *cobra.Command, path string) error {
	folder, err := openFolder(cmd, f.out, checkKind, []string{path})
	if err != nil {
		return err
	}
	options, err := f.options()
	if err != nil {
		return err
	}
	c, err := checkInput(cmd.Context(), cmd.InOrStdin(), path, options)
	h, report, name := c.history, c.report, markup.Terminal(path)
	if path == "-" {
		name = "stdin"
	} else if c.inFolder != "" {
		name = markup.Terminal(filepath.Join(path, c.inFolder))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, warning := range checkWarnings(h, options) {
		fmt.Fprintf(cmd.ErrOrStderr(), "ackcheck: warning: %s: %s\n", name, warning)
	}
	result := newCheckResult(h, &report)
	var saveErr error
	if f.out != "" {
		saveErr = outError(checkSave(folder, result, h, &report, options))
	}
	if err := errors.Join(saveErr, f.format.print(cmd, result.document(name, f.out))); err != nil {
		return err
	}
	return exitWith(judge.History(&report))
}

type checked struct {
	history *history.History
	report  checker.Report
	// inFolder names the file that was read, if a folder was given.
	inFolder string
}

func checkInput(ctx context.Context, stdin io.Reader, path string, o checker.Options) (checked, error) {
	return interruptible(ctx, func() (c checked, err error) {
		collectLessOften() // Reading makes next to no garbage.
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() && path != "-" {
			c.history, c.inFolder, err = checkFolder(path, o)
		} else {
			c.history, err = checkRead(stdin, path)
		}
		if err == nil {
			runtime.GC() // The checker then reuses what reading left behind.
			c.report = checker.Check(c.history, o)
		}
		return c, err
	})
}

func checkRead(stdin io.Reader, path string) (h *history.History, err error) {
	// The caller names the file, safely for a terminal.
	defer func() {
		if onPath, ok := errors.AsType[*os.PathError](err); ok {
			err = onPath.Err
		}
	}()
	if path == "-" {
		return history.Read(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	return history.Read(file)
}

func checkWarnings(h *history.History, o checker.Options) (warnings []string) {
	if h.CutOff {
		var last int32
		for i := range h.Ops {
			last = max(last, h.Ops[i].Line)
		}
		checked := fmt.Sprintf("the operations up to line %d were checked", last)
		if last == 0 {
			checked = "no operation comes before the cut"
		}
		warnings = append(warnings, "the history is cut off; "+checked)
	}
	testable := func(op history.Op) bool {
		return op.Kind == history.LatestOffset || op.Kind == history.Poll && op.Offset >= 0
	}
	if o.StrictReads && !slices.ContainsFunc(h.Ops, testable) {
		warnings = append(warnings, "--strict-reads has nothing to test: no poll says where it started, and nobody asked for the latest offset")
	}
	return warnings
}

func checkSave(folder *outdir.Folder, result *checkResult, h *history.History, report *checker.Report, o checker.Options) error {
	var drawErr error
	drawable := func(a checker.Anomaly) bool { return a.Kind == checker.NotLinearizable && a.Offset != history.NoOffset }
	if i := slices.IndexFunc(report.Anomalies, drawable); i >= 0 {
		runtime.GC() // Drawing indexes the history again, in the memory that the check used.
		draw := func(w io.Writer) error { return checker.Draw(w, h, o, report.Anomalies[i]) }
		if drawErr = folder.Replace(checkDrawingFile, draw); drawErr == nil {
			result.Drawing = checkDrawingFile
		}
	}
	return errors.Join(drawErr, folder.Replace(checkResultFile, page.IndentedJSON(result)))
}
