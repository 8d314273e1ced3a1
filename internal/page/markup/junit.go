package markup

import (
	"encoding/xml"
	"fmt"
	"io"
)

// Status is how a JUnit test case ended.
type Status uint8

// The ends of a test case.
const (
	Passed Status = iota
	Failed
	// Inconclusive is written as an error, which no CI system counts as a pass.
	Inconclusive
	Skipped
)

// Case is one JUnit test case.
type Case struct {
	Name   string
	Status Status
	// Message is the one-line reason for any status but Passed.
	Message string
	// Details are the lines of the evidence.
	Details []string
}

// Suite is a named group of test cases.
type Suite struct {
	Name  string
	Cases []Case
}

type xmlCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type xmlSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	xmlCounts
	Suites []xmlSuite `xml:"testsuite"`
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

func (c *xmlCounts) add(s Status) {
	c.Tests++
	switch s {
	case Failed:
		c.Failures++
	case Inconclusive:
		c.Errors++
	case Skipped:
		c.Skipped++
	case Passed:
	}
}

// WriteJUnit writes the suites as one JUnit XML document. It holds no times, so
// the same results give the same bytes.
func WriteJUnit(w io.Writer, suites ...Suite) error {
	var doc xmlSuites
	for _, s := range suites {
		suite := xmlSuite{Name: Terminal(s.Name)}
		for _, c := range s.Cases {
			doc.add(c.Status)
			suite.add(c.Status)
			suite.Cases = append(suite.Cases, c.xml(suite.Name))
		}
		doc.Suites = append(doc.Suites, suite)
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (c Case) xml(class string) xmlCase {
	out := xmlCase{Name: Terminal(c.Name), Class: class}
	body := c.Details
	if c.Status != Passed && c.Message != "" { // GitLab shows the body, and not the attribute.
		body = append([]string{c.Message}, body...)
	}
	text := &xmlText{Terminal(c.Message), terminalLines(body)}
	switch c.Status {
	case Failed:
		out.Failure = text
	case Inconclusive:
		out.Error = text
	case Skipped:
		out.Skipped = text
	case Passed:
		if text.Text != "" {
			out.Output = &xmlText{Text: text.Text}
		}
	}
	return out
}
