package results_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/results"
)

const hostileName = `=cmd()|a</script><script>alert(1)</script><img src=x onerror=alert(2)>]]>"'`

// hostile returns a run with hostileName wherever a user chooses the words.
func hostile(t *testing.T) *results.Report {
	r := saved(t)
	r.Command, r.System, r.Cells = "run", hostileName, r.Cells[1:]
	c := &r.Cells[0]
	c.Name, c.Unmet, c.Counterexample.Scenario = hostileName, []string{hostileName}, hostileName
	story := c.Counterexample.Story
	story.Record, story.Lines = hostileName, []string{"a line"}
	for i := range story.Moments {
		story.Moments[i].Text = hostileName
		story.Moments[i].Replicas[0].Records = []string{hostileName}
	}
	return r
}

func TestNamesStayText(t *testing.T) {
	r := hostile(t)

	page := rendered(t, r.WriteHTML)
	assert.Contains(t, page, "=cmd()|a&lt;/script&gt;")
	assert.NotContains(t, page, "<img")
	assert.Equal(t, 2, strings.Count(page, "</script>"), "the stories and the player")

	assert.Equal(t, hostileName, junitCases(t, r)[0].Name)

	summary := rendered(t, r.WriteMarkdown)
	assert.Contains(t, summary, `=cmd()\|a&lt;/script&gt;`)
	assert.NotContains(t, summary, "<script")

	rows, err := csv.NewReader(strings.NewReader(rendered(t, r.WriteCSV))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, "'"+hostileName, rows[1][1])
}

func TestOnlyAPromisedConclusiveCellLooksGood(t *testing.T) {
	for want, edit := range map[string]func(*results.Cell){
		`good" href="#s1">no loss`:          func(*results.Cell) {},
		`unsure" href="#s1">not found`:      func(c *results.Cell) { c.PromisedAcked = false },
		`unsure" href="#s1">? inconclusive`: func(c *results.Cell) { c.RunsInconclusive = c.Runs },
		`warn" href="#s1">tail`:             func(c *results.Cell) { c.RunsLosingAcked = 1 },
		`bad" href="#s1">LOST`:              func(c *results.Cell) { c.RunsLosingAcked, c.RunsLosingCommitted = 1, 1 },
		`broken" href="#s1">!! anomaly`:     func(c *results.Cell) { c.Violations = 1 },
	} {
		r := saved(t)
		edit(&r.Cells[0])
		assert.Contains(t, rendered(t, r.WriteHTML), want)
	}
}
