package view_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/view"
	"github.com/ackcheck/ackcheck/results"
)

// saved returns a matrix of two cells: one that kept every record, and one that lost some.
func saved(t testing.TB) *results.Report {
	data, err := os.ReadFile("../../results/testdata/matrix-v1.json")
	require.NoError(t, err)
	r, err := results.Read("saved.json", bytes.NewReader(data))
	require.NoError(t, err)
	return judged(r)
}

func judged(r *results.Report) *results.Report {
	judge.PolicyOf(r).Report(r)
	return r
}

func rendered(t testing.TB, d *page.Document, format page.Format) string {
	var b strings.Builder
	require.NoError(t, d.Write(&b, format))
	return b.String()
}

func TestColoursFollowTheResultsAndNotTheirWords(t *testing.T) {
	paint := func(tone page.Tone, text string) string { return string(tone) + ":" + text }
	r := saved(t)
	assert.Regexp(t, `good:no loss +bad:LOST \(3\)`, view.Of(r).Text(paint))

	r.Command, r.Cells[0].Name = "run", "FAIL"
	assert.Contains(t, view.Of(r).Text(paint), "\ngood:PASS  FAIL: ")
}
