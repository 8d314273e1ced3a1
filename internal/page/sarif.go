package page

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

// Level is how grave a SARIF finding is.
type Level string

// The levels.
const (
	LevelError   Level = "error"
	LevelWarning Level = "warning"
	LevelNote    Level = "note"
)

// Rule is a kind of finding.
type Rule struct {
	ID, Summary, Help string
	Level             Level
}

// Finding is one result, at a line of a file. With no line, it is put on the first.
type Finding struct {
	Rule Rule
	File string
	Line int
	// Subject tells it from the others of its rule and file, and stays the same when lines move.
	Subject, Message string
	// Waiver is the reason for which it is accepted, if it is.
	Waiver string
}

// Findings is one run of a tool.
type Findings struct {
	Tool     string
	Rules    []Rule
	Findings []Finding
	// Problem says why the run shows nothing, if that is so.
	Problem string
}

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Summary sarifText `json:"shortDescription"`
		Help    sarifText `json:"help"`
		Default struct {
			Level Level `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   Level     `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		Rule         string             `json:"ruleId"`
		Level        Level              `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    [1]sarifLocation   `json:"locations"`
		Fingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)

// A SARIF message takes square brackets for a link, and braces for an argument.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifMessage(text string) sarifText {
	return sarifText{sarifEscapes.Replace(markup.Terminal(text))}
}

// Write writes a log of SARIF 2.1.0. It holds no times, so the same findings give the same bytes.
func (s Findings) Write(w io.Writer) error {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{Successful: s.Problem == ""}}}
	if s.Problem != "" {
		run.Invocations[0].Notifications = []sarifNotification{{LevelError, sarifMessage(s.Problem)}}
	}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = s.Tool, []sarifRule{}
	for _, r := range s.Rules {
		rule := sarifRule{ID: r.ID, Summary: sarifMessage(r.Summary), Help: sarifMessage(r.Help)}
		rule.Default.Level = r.Level
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
	}
	for _, f := range s.Findings {
		run.Results = append(run.Results, f.result())
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func (f Finding) result() sarifResult {
	result := sarifResult{Rule: f.Rule.ID, Level: f.Rule.Level, Message: sarifMessage(f.Message)}
	at := &result.Locations[0].Physical
	at.Artifact.URI, at.Region.StartLine = fileURI(f.File), max(f.Line, 1)
	result.Fingerprints = map[string]string{"subject/v1": fmt.Sprintf("%x", sha256.Sum256([]byte(f.Rule.ID+"\x00"+at.Artifact.URI+"\x00"+f.Subject)))}
	if f.Waiver != "" { // Not every viewer knows of suppressions, and none fails a check for a note.
		result.Level, result.Suppressions = LevelNote, []sarifSuppression{{"external", markup.Terminal(f.Waiver)}}
	}
	return result
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return strings.NewReplacer("[", "%5B", "]", "%5D").Replace(uri.String())
}
