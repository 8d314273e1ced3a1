package input

import (
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ackcheck/ackcheck/internal/host"
	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

const (
	describeInstead = "audit the output of kafka-topics --describe instead"
	renderInstead   = "audit what it renders instead, as in: helm template . | ackcheck audit -"
)

var (
	terraformBlock = regexp.MustCompile(`^\s*(resource\s+"[^"]*"|module)\s+"[^"]*"\s*\{`)
	acksName       = regexp.MustCompile(`(?i)(^|[^a-z]|required)acks\b`)
	yamlFile       = regexp.MustCompile(`(?i)\.(ya?ml|json)\b`)
	templateMarks  = regexp.MustCompile(`\{\{|\{%|<%`)
	yamlLine       = regexp.MustCompile(`^(---\s*$|apiVersion\s*:|\{\s*("|$)|\[\s*(\{|$)|\s*(- +)?["']?[\w.-]+["']?\s*:(\s*$|\s+[#&|>]|\s+\[\s*\{|\s+\{[^{%]))`)
	assignment     = regexp.MustCompile(`^\s*[\w.-]+\s*=`)
)

// lines yields each line with its number.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		n := 0
		for line := range strings.SplitSeq(text, "\n") {
			if n++; !yield(n, line) {
				return
			}
		}
	}
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!") || strings.HasPrefix(line, "//")
}

// firstLine returns the number of the first line that matches and is no comment, or 0.
func firstLine(text string, pattern *regexp.Regexp) int {
	for n, line := range lines(text) {
		if !isComment(line) && pattern.MatchString(line) {
			return n
		}
	}
	return 0
}

func containsAny(text string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// read tells the format by the content, and reads the text.
func (r *reader) read(text string) {
	lower := strings.ToLower(text)
	if !r.inKustomization() && !containsAny(lower, "kafka", "acks", "topic", "broker", "repl", "unclean", "log.", "node.id", "process.roles", "isr", "sync",
		"quorum", "zookeeper", "partition", "msk", "feature:", "profile", "kustomize", "error while executing", "services", "spring", "messaging", "plans", "controller", "persistence", "secret", `\u00`, "->") {
		return
	}
	toolOutput := false
	for n, line := range lines(text) {
		if len(line) > maxLineBytes && !strings.HasPrefix(line, "{") { // JSON often comes as one line.
			r.fail(n, fmt.Sprintf("the line is longer than the limit of %d MiB", maxLineBytes>>20))
			return
		}
		toolOutput = toolOutput || isToolLine(line)
	}
	if toolOutput {
		r.readToolOutput(text)
		return
	}
	if err := host.CheckSize(int64(len(text)), maxYAMLBytes); err != nil {
		r.fail(0, err.Error())
		return
	}
	text = host.DropPrompt(text)
	if r.offset == 0 && !isScript(r.file, text) && !yamlFile.MatchString(r.file) && firstLine(text, terraformBlock) > 0 {
		r.readTerraformAlone(text)
		return
	}
	if isScript(r.file, text) || !r.inKustomization() && firstLine(text, yamlLine) == 0 || !r.tryYAML(text, lower) {
		r.readScript(text)
		r.readProperties(text)
		r.sweeps = append(r.sweeps, func() { r.sweepText(text) })
	}
}

// tryYAML reports false if the text is rather a properties file.
func (r *reader) tryYAML(text, lower string) bool {
	roots, err := yamltree.Parse(text)
	if err == nil && r.readYAML(roots, lower) {
		return true
	}
	assignments, blocks := 0, 0
	for _, line := range lines(text) {
		if assignment.MatchString(line) {
			assignments++
		} else if yamlLine.MatchString(line) {
			blocks++
		}
	}
	switch {
	case err == nil || assignments >= blocks && !strings.Contains(text, "apiVersion"):
		return false
	case r.file != stdinName && r.offset == 0 && !yamlFile.MatchString(r.file) && !strings.Contains(text, "apiVersion"): // Such as a Makefile.
		return false
	case templateMarks.MatchString(text):
		if containsAny(lower, "kafka.strimzi.io", "platform.confluent.io", "kafkatopic") || firstLine(text, acksName) > 0 || r.firstMention(text) > 0 {
			r.skip(firstLine(text, templateMarks), "a Helm or Jinja template", renderInstead)
		}
	case containsAny(lower, "kafka", "mp.messaging", "smallrye") || r.firstMention(text) > 0 || composeFile.MatchString(filepath.Base(r.file)):
		r.fail(err.Line, err.Cause)
	}
	return true
}
