package page

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

type xmlCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type xmlSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	xmlCounts
	Suite xmlSuite `xml:"testsuite"`
}

type xmlSuite struct {
	Name string `xml:"name,attr"`
	xmlCounts
	Cases []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Failure *xmlText `xml:"failure"`
	Error   *xmlText `xml:"error"`
	Skipped *xmlText `xml:"skipped"`
	Output  *xmlText `xml:"system-out"`
}

type xmlText struct {
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",cdata"`
}

// writeJUnit writes no times, so that the same results give the same bytes.
func (d *Document) writeJUnit(w io.Writer) error {
	suite := xmlSuite{Name: markup.Terminal(d.Title)}
	told := told{}
	for _, c := range d.Tests {
		suite.add(c, c.evidence(told, ""))
	}
	text, err := xml.MarshalIndent(xmlSuites{xmlCounts: suite.xmlCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (s *xmlSuite) add(c Case, evidence []string) {
	if c.Status != Passed && c.Reason != "" { // GitLab shows the body, and not the attribute.
		evidence = append([]string{c.Reason}, evidence...)
	}
	test := xmlCase{Name: markup.Terminal(c.Title), Class: s.Name}
	text := &xmlText{markup.Terminal(c.Reason), markup.Lines(evidence)}
	switch c.Status {
	case Passed:
		if text.Text != "" {
			test.Output = &xmlText{Text: text.Text}
		}
	case Failed:
		test.Failure = text
		s.Failures++
	case Waived, Skipped:
		test.Skipped = text
		s.Skipped++
	default: // What is inconclusive is an error, which no CI system counts as a pass.
		test.Error = text
		s.Errors++
	}
	s.Tests++
	s.Cases = append(s.Cases, test)
}
