package page

import (
	"bytes"
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ text, terminal, markdown, csv string }{
		{"orders.v1", "orders.v1", "orders.v1", "orders.v1"},
		{"commandé · 1", "commandé · 1", "commandé · 1", "commandé · 1"},
		{"<script>&", "<script>&", "&lt;script&gt;&amp;", "<script>&"},
		{"a|b", "a|b", `a\|b`, "a|b"},
		{`a\|b`, `a\|b`, `a\\\|b`, `a\|b`},
		{" =cmd()", " =cmd()", ` \=cmd()`, "' =cmd()"},
		{"1. x", "1. x", `1\. x`, "1. x"},
		{"4.4", "4.4", "4.4", "4.4"},
		{"![x](http://h)", "![x](http://h)", `!\[x\](http\://h)`, "![x](http://h)"},
		{"__a__", "__a__", `\_\_a\_\_`, "__a__"},
		{"\x1b[2J\n\xff\u202e", `\x1b[2J\n\xff\u202e`, `\\x1b\[2J\\n\\xff\\u202e`, `\x1b[2J\n\xff\u202e`},
	} {
		assert.Equal(t, c.terminal, markup.Terminal(c.text))
		assert.Equal(t, c.markdown, markdownText(c.text))
		assert.Equal(t, c.csv, csvText(c.text))
	}
}

func TestMarkdownStructureSurvivesItsContent(t *testing.T) {
	assert.Equal(t, "| a\\|b | c |\n|---|---|\n", markdownTable(Table{Head: Columns("a|b", "c")}))
	assert.Equal(t, "``````text\n```\nx\\n\n``````\n", markdownListing([]string{"```", "x\n"}))
}

func TestJUnitReadsBack(t *testing.T) {
	var out bytes.Buffer
	report := Document{Title: "audit", Tests: []Case{
		{Title: `<script>"`, Status: Failed, Reason: "a & b", Lines: []string{"]]>", "\x00"}},
		{Title: "unknown", Status: Inconclusive},
		{Title: "waived", Status: Skipped},
		{Title: "fine", Status: Passed, Lines: []string{"evidence"}},
	}}
	require.NoError(t, report.Write(&out, JUnit))
	var doc struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Output  string `xml:"system-out"`
			Failure struct {
				Message string `xml:"message,attr"`
				Text    string `xml:",chardata"`
			} `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal(out.Bytes(), &doc))
	assert.Contains(t, out.String(), `<testsuite name="audit" tests="4" failures="1" errors="1" skipped="1">`)
	require.Len(t, doc.Cases, 4)
	assert.Equal(t, `<script>"`, doc.Cases[0].Name)
	assert.Equal(t, "a & b", doc.Cases[0].Failure.Message)
	assert.Equal(t, "a & b\n]]>\n\\x00", doc.Cases[0].Failure.Text)
	assert.Equal(t, "evidence", doc.Cases[3].Output)
}
