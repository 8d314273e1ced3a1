package markup_test

import (
	"bytes"
	"encoding/xml"
	"os/exec"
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
		assert.Equal(t, c.markdown, markup.Markdown(c.text))
		assert.Equal(t, c.csv, markup.CSV(c.text))
	}
}

func TestShellWordsReachTheCommandUnchanged(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	for _, word := range []string{"plain", "", "a b", "it's", "$(echo x)", "a|b", "*", "=x"} {
		out, err := exec.Command("sh", "-c", "printf '[%s]' "+markup.Shell(word)).Output()
		require.NoError(t, err)
		assert.Equal(t, "["+word+"]", string(out))
	}
}

func TestMarkdownStructureSurvivesItsContent(t *testing.T) {
	assert.Equal(t, "| a\\|b | c |\n|---|---|\n", markup.MarkdownHeader("a|b", "c"))
	assert.Equal(t, "``````text\n```\nx\\n\n``````\n", markup.MarkdownBlock([]string{"```", "x\n"}))
}

func TestJUnitReadsBack(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, markup.WriteJUnit(&out, markup.Suite{Name: "audit", Cases: []markup.Case{
		{Name: `<script>"`, Status: markup.Failed, Message: "a & b", Details: []string{"]]>", "\x00"}},
		{Name: "unknown", Status: markup.Inconclusive},
		{Name: "waived", Status: markup.Skipped},
		{Name: "fine", Details: []string{"evidence"}},
	}}))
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
