package page_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/page"
)

func TestSARIFKeepsTextAsText(t *testing.T) {
	rule := page.Rule{ID: "r", Level: page.LevelError}
	var out strings.Builder
	require.NoError(t, page.Findings{Tool: "t", Rules: []page.Rule{rule}, Findings: []page.Finding{
		{Rule: rule, File: "./a b/#1.tf", Message: "[x](y) {0}\a"},
		{Rule: rule, File: "a:b", Line: 7, Waiver: "scratch"},
	}}.Write(&out))
	for _, want := range []string{`"uri": "a%20b/%231.tf"`, `"startLine": 1`, `"text": "\\[x\\](y) {{0}}\\\\a"`,
		`"uri": "./a:b"`, `"startLine": 7`, `"justification": "scratch"`, `"level": "note"`} {
		assert.Contains(t, out.String(), want)
	}
}
