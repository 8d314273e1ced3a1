package cli

import (
	"context"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/tools/histgen"
)

func TestCheckHasWordsForEveryKind(t *testing.T) {
	for _, kind := range checker.Kinds() {
		assert.NotEmpty(t, checkMeanings[kind], kind)
	}
}

func TestCheckStaysShortWhenEverythingIsLost(t *testing.T) {
	h := histgen.Generate(rand.New(rand.NewPCG(1, 1)), histgen.Shape{Ops: 4000, Clients: 5, Partitions: 100, FinalReads: 1})
	histgen.Lose(h, 1)
	for range 1000 {
		h.Ops = append(h.Ops, history.Op{Kind: history.Fault, Call: 2000})
	}
	report := checker.Check(h, checker.Options{})
	result := newCheckResult(h, &report)
	var text strings.Builder
	require.NoError(t, result.document("h", "").Write(&text, page.Text))
	assert.Equal(t, report.Acknowledged, result.Counts[checker.LostWrite])
	assert.Len(t, result.Anomalies, 2*checkExamplesInJSON)
	assert.Contains(t, text.String(), "and 996 more faults")
	assert.Less(t, strings.Count(text.String(), "\n"), 70)
}

func TestCheckEndsOnAnInterruptWhileStdinBlocks(t *testing.T) {
	stdin, w := io.Pipe()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	_, err := checkInput(ctx, stdin, "-", checker.Options{})
	assert.EqualError(t, err, "interrupted")
	assert.NoError(t, w.Close())
}
