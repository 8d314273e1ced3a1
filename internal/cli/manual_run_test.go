//go:build docs

package cli_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// TestManual follows each page from top to bottom, in a copy of the checkout.
func TestManual(t *testing.T) {
	w := newWorkshop(t)
	pages, followed := manualPages(t), 0
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			followed++
			defer w.tidy(t)
			(&reader{workshop: w, t: t, page: filepath.Base(page), folder: w.root}).follow(readPassages(t, page))
		})
	}
	if followed == len(pages) {
		for i, r := range manualRules {
			assert.True(t, w.used[i], "no command needs the rule for %s", r.match)
		}
	}
}

// workshop is the copy, with the fixtures added and the program installed. The pages
// share one, since Go compiles the same code again for each folder that it is in.
type workshop struct {
	root  string
	env   []string
	clean []string // the names at the root before any page has run
	// outputs keeps what each inline command printed, so that one which several pages mention runs once.
	outputs map[string]string

	mu   sync.Mutex // the commands of a pipe run at once
	used map[int]bool
}

func newWorkshop(t *testing.T) *workshop {
	w := &workshop{root: t.TempDir(), outputs: map[string]string{}, used: map[int]bool{}}
	files, err := exec.Command("git", "-C", checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	require.NoError(t, err)
	for name := range strings.SplitSeq(strings.TrimSuffix(string(files), "\x00"), "\x00") {
		if data, err := os.ReadFile(filepath.Join(checkout, name)); !errors.Is(err, os.ErrNotExist) {
			require.NoError(t, err)
			w.write(t, name, data)
		}
	}
	fixtures, err := txtar.ParseFile("testdata/manual/fixtures.txtar")
	require.NoError(t, err)
	for _, f := range fixtures.Files {
		w.write(t, f.Name, f.Data)
	}

	bin := filepath.Join(w.root, "bin")
	w.env = append(os.Environ(), "GOBIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
		"GITHUB_STEP_SUMMARY="+filepath.Join(w.root, "summary.md"), "KAFKA_HOME=", "ACKCHECK_RUNS=", "ACKCHECK_SEED=")
	install := exec.Command("go", "install", "./cmd/ackcheck")
	install.Dir, install.Env = w.root, w.env
	out, err := install.CombinedOutput()
	require.NoError(t, err, "%s", out)
	w.clean = w.names(t)
	return w
}

func (w *workshop) write(t *testing.T, name string, data []byte) {
	path, mode := filepath.Join(w.root, name), os.FileMode(0o644)
	if bytes.HasPrefix(data, []byte("#!")) {
		mode = 0o755
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data, mode))
}

func (w *workshop) names(t *testing.T) []string {
	names, err := filepath.Glob(filepath.Join(w.root, "*"))
	require.NoError(t, err)
	return names
}

// tidy keeps a page from relying on what another has left.
func (w *workshop) tidy(t *testing.T) {
	for _, name := range w.names(t) {
		if !slices.Contains(w.clean, name) {
			require.NoError(t, os.RemoveAll(name))
		}
	}
}

// reader follows one page.
type reader struct {
	*workshop
	t      *testing.T
	page   string
	folder string // where the latest block ended

	printed string   // by the page's commands so far
	quoted  []string // the lines that the page says they print

	// Of the statement that is running:
	skipped, listed bool
	failures        []int
	notes           []string
}

var (
	saveAs     = regexp.MustCompile("Save this[^.`]* as\\s+`([\\w-]+\\.yaml)`[^`]*$")
	exitsWith  = regexp.MustCompile(`\bexits (\d+)`)
	testPassed = regexp.MustCompile(`(?m)^ok\s+\S+\s+\S+$`) // with no "[no tests to run]" after it
	testNamed  = regexp.MustCompile(`(?m)^(Benchmark|Test)`)
)

func (r *reader) follow(passages []passage) {
	for i, p := range passages {
		switch p.language {
		case "yaml":
			if m := saveAs.FindStringSubmatch(passages[i-1].text); m != nil {
				r.write(r.t, m[1], []byte(p.text))
			}
		case "output":
			r.quoted = append(r.quoted, strings.Split(p.text, "\n")...)
		}
		for _, e := range p.examples() {
			r.run(e)
		}
	}
	for _, line := range r.quoted {
		if line = strings.TrimSuffix(strings.TrimSpace(line), "…"); !strings.Contains(r.printed, line) {
			r.t.Errorf("%s quotes a line that none of its commands printed:\n%s", r.page, line)
		}
	}
}

func (r *reader) run(e example) {
	script, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(e.text), r.page)
	require.NoError(r.t, err, e.text)
	folder := r.root
	if e.inline {
		folder = r.folder
		key, before := folder+": "+e.text, len(r.printed)
		if output, done := r.outputs[key]; done {
			r.printed += output
			return
		}
		defer func() { r.outputs[key] = r.printed[before:] }()
	}
	shell, err := interp.New(interp.Dir(folder), interp.Env(expand.ListEnviron(r.env...)), interp.ExecHandlers(r.byTheRules))
	require.NoError(r.t, err)
	shell.Reset()
	for _, statement := range script.Stmts {
		text := e.text[statement.Pos().Offset():statement.End().Offset()]
		r.runStatement(shell, statement, fmt.Sprintf("%s:%d: %s", r.page, e.line+int(statement.Pos().Line())-1, text))
	}
	r.folder = shell.Dir
}

func (r *reader) runStatement(shell *interp.Runner, statement *syntax.Stmt, label string) {
	var want []int
	for _, comment := range statement.Comments {
		if m := exitsWith.FindStringSubmatch(comment.Text); m != nil && m[1] != "0" {
			status, _ := strconv.Atoi(m[1])
			want = []int{status}
		} else if strings.TrimSpace(comment.Text) == "fails" {
			want = []int{1}
		}
	}
	log, err := os.Create(filepath.Join(r.t.TempDir(), "log"))
	require.NoError(r.t, err)
	require.NoError(r.t, interp.StdIO(nil, log, log)(shell))
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	defer cancel()

	r.skipped, r.listed, r.failures, r.notes = false, false, nil, nil
	start := time.Now()
	runErr := shell.Run(ctx, statement)
	r.t.Logf("%5.1fs %s %s", time.Since(start).Seconds(), label, strings.Join(slices.Compact(r.notes), " "))
	require.NoError(r.t, log.Close())
	output, err := os.ReadFile(log.Name())
	require.NoError(r.t, err)
	r.printed += string(output)

	if r.skipped {
		want = nil
	}
	if !slices.Equal(r.failures, want) || want == nil && runErr != nil {
		r.t.Errorf("%s\nthe exit statuses other than 0 should be %v, and are %v (%v)\n%s", label, want, r.failures, runErr, output)
	} else if !r.skipped && want == nil && !r.selectsSomething(label, output) {
		r.t.Errorf("%s\nit selects no test or benchmark\n%s", label, output)
	}
}

// selectsSomething is needed because go test passes when its pattern matches nothing.
func (r *reader) selectsSomething(command string, output []byte) bool {
	switch {
	case !strings.Contains(command, "go test"):
		return true
	case r.listed || strings.Contains(command, " -bench"):
		return testNamed.Match(output)
	default:
		return testPassed.Match(output)
	}
}

// byTheRules stands between the shell and each program that it starts. It notes
// every failure, so that none is hidden in a pipe or a loop.
func (r *reader) byTheRules(start interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		args = r.adapt(args, interp.HandlerCtx(ctx).Env.Get("ACKCHECK_RUNS").String())
		if args == nil {
			return nil
		}
		err := start(ctx, args)
		if status, failed := errors.AsType[interp.ExitStatus](err); failed {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.failures = append(r.failures, int(status))
		}
		return err
	}
}

// adapt fills in a command's placeholders and applies the first rule that matches. It returns nil if there is nothing to run.
func (r *reader) adapt(args []string, runs string) []string {
	args = slices.Clone(args)
	for i := range args {
		if value, ok := placeholders[args[i]]; ok {
			args[i] = value
		}
	}
	line := strings.Join(args, " ")
	if runs != "" {
		line = "ACKCHECK_RUNS=" + runs + " " + line
	}
	i := slices.IndexFunc(manualRules, func(rule manualRule) bool { return regexp.MustCompile(rule.match).MatchString(line) })
	if i < 0 {
		return args
	}
	rule := manualRules[i]
	r.mu.Lock()
	defer r.mu.Unlock()
	r.used[i] = true
	if rule.list {
		r.listed, r.notes = true, append(r.notes, "(listed: "+rule.why+")")
		at := max(slices.Index(args, "-run"), slices.Index(args, "-bench"))
		return append(args, "-list", args[at+1])
	}
	if !rule.skip {
		r.notes = append(r.notes, "(adapted: "+rule.why+")")
		return append(strings.Fields(rule.prefix), withFlags(args, strings.Fields(rule.flags)...)...)
	}
	r.skipped, r.notes = true, append(r.notes, "(skipped: "+rule.why+")")
	if args[0] == "ackcheck" {
		return withFlags(args, "--help") // It parses the other flags, and does nothing.
	}
	return nil
}

// withFlags adds flags after the command's own, so that they override those.
func withFlags(args []string, flags ...string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return slices.Insert(args, end, flags...)
}
