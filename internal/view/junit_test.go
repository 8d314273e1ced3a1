package view_test

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/view"
	"github.com/ackcheck/ackcheck/results"
)

type junitCase struct {
	Name    string  `xml:"name,attr"`
	Failure *string `xml:"failure"`
	Error   *string `xml:"error"`
	Skipped *string `xml:"skipped"`
}

func junitCases(t *testing.T, r *results.Report) []junitCase {
	var doc struct {
		Cases []junitCase `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(rendered(t, view.Of(judged(r)), page.JUnit)), &doc))
	return doc.Cases
}

func TestJUnitFailsACellWithItsStory(t *testing.T) {
	r := saved(t)
	r.Cells[1].Violations = 1
	cases := junitCases(t, r)
	require.Len(t, cases, 2)
	assert.Equal(t, junitCase{Name: r.Cells[0].Heading()}, cases[0])
	require.NotNil(t, cases[1].Failure)
	assert.Contains(t, *cases[1].Failure, "LOST: x was acknowledged")
}

func TestJUnitNeverPassesWhatDidNotRun(t *testing.T) {
	r := saved(t)
	r.Cells[0].Counts = results.NewCounts()
	assert.NotNil(t, junitCases(t, r)[0].Error)

	r.Shard = &results.Shard{Index: 2, Count: 2}
	assert.NotNil(t, junitCases(t, r)[0].Skipped)

	r.Interrupted = true
	cases := junitCases(t, r)
	require.Len(t, cases, 3)
	assert.NotNil(t, cases[2].Error)
}
