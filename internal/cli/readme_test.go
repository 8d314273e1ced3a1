package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

func execute(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(io.Discard)
	require.NoError(t, root.ExecuteContext(t.Context()), out.String())
	return out.String()
}

func TestDefaultMatrix(t *testing.T) {
	dir := t.TempDir()
	table := execute(t, "matrix", "--out", dir)

	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	assert.Contains(t, strings.ReplaceAll(string(readme), "\r\n", "\n"), table, "the README must show what the program prints")
	for line := range strings.Lines(table) {
		assert.LessOrEqual(t, utf8.RuneCountInString(strings.TrimSpace(line)), 110, line)
	}

	data, err := os.ReadFile(filepath.Join(dir, "report.json"))
	require.NoError(t, err)
	var report results.Report
	require.NoError(t, json.Unmarshal(data, &report))
	require.Len(t, report.Cells, 72)
	for _, c := range report.Cells {
		assert.Equal(t, c.Promised, c.RunsLosingCommitted == 0, c.Slug())
		assert.Equal(t, c.PromisedAcked, c.RunsLosingAcked == 0, c.Slug())
		if x := c.Counterexample; x != nil {
			assert.LessOrEqual(t, x.Faults, map[scenario.Loss]int{scenario.TailLoss: 1, scenario.CommittedLoss: 4}[x.Loss], c.Slug())
			checkPicture(t, c.Slug(), x.Story, x.Scenario)
			assert.Contains(t, execute(t, "run", filepath.Join(dir, x.File)), "LOST: ", c.Slug())
		}
	}
}
