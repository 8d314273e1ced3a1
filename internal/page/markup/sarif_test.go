package markup_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

func TestSARIFKeepsTextAsText(t *testing.T) {
	rule := markup.Rule{ID: "r", Level: markup.LevelError}
	var out strings.Builder
	require.NoError(t, markup.SARIF{Tool: "t", Rules: []markup.Rule{rule}, Findings: []markup.Finding{
		{Rule: rule, File: "./a b/#1.tf", Message: "[x](y) {0}\a"},
		{Rule: rule, File: "a:b", Line: 7, Waiver: "scratch"},
	}}.Write(&out))
	for _, want := range []string{`"uri": "a%20b/%231.tf"`, `"startLine": 1`, `"text": "\\[x\\](y) {{0}}\\\\a"`,
		`"uri": "./a:b"`, `"startLine": 7`, `"justification": "scratch"`, `"level": "note"`} {
		assert.Contains(t, out.String(), want)
	}
}
