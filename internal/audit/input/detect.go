package input

import (
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/ackcheck/ackcheck/internal/textfile"
	"github.com/ackcheck/ackcheck/internal/yamltree"
)

const (
	describeInstead = "audit the output of kafka-topics --describe instead"
	renderInstead   = "audit what it renders instead, as in: helm template . | ackcheck audit -"
)

var (
	// durability matches the name of a setting that matters, in any spelling, where it is given a value.
	durability = regexp.MustCompile(`(?i)(min[._-]?in[._-]?sync[._-]?replicas|unclean[._-]?leader[._-]?election[._-]?enabled?|` +
		`(default[._-]?|(^|[\s"'{,])(kafka[._-]?)?)replication[._-]?factor)\\?["']?\s*([:=]|$)`)
	terraform     = regexp.MustCompile(`^\s*(resource|module)\s+"[^"]*"\s+("[^"]*"\s*)?\{`)
	terraformKind = regexp.MustCompile(`(?i)kafka|msk`)
	templateMarks = regexp.MustCompile(`\{\{|\{%|<%`)
	yamlLine      = regexp.MustCompile(`^(---\s*$|apiVersion\s*:|\{\s*("|$)|\[\s*(\{|$)|\s*(- +)?["']?[\w.-]+["']?\s*:(\s*$|\s+[#&|>]|\s+\{[^{%]))`)
	assignment    = regexp.MustCompile(`^\s*[\w.-]+\s*=`)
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
	if !r.inKustomization() && !containsAny(lower, "kafka", "acks", "topic", "broker", "replica", "unclean", "log.", "node.id", "process.roles",
		"quorum", "zookeeper", "partitions", "msk", "feature:", "profile", "kustomize", "error while executing") {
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
	if err := textfile.CheckSize(int64(len(text)), maxYAMLBytes); err != nil {
		r.fail(0, err.Error())
		return
	}
	text = textfile.DropPrompt(text)
	if n := firstLine(text, terraform); n > 0 {
		if firstLine(text, terraformKind) > 0 {
			r.skip(n, "Terraform", describeInstead)
		}
		return
	}
	if !r.inKustomization() && firstLine(text, yamlLine) == 0 || !r.tryYAML(text, lower) {
		r.readProperties(text)
	}
	r.skipTopicCommands(text)
}

// tryYAML reports false if the text is rather a properties file.
func (r *reader) tryYAML(text, lower string) bool {
	roots, err := yamltree.Parse(text)
	if err == nil && r.readYAML(roots) {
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
	case templateMarks.MatchString(text):
		if containsAny(lower, "kafka.strimzi.io", "acks") || firstLine(text, durability) > 0 {
			r.skip(firstLine(text, templateMarks), "a Helm or Jinja template", renderInstead)
		}
	case strings.Contains(lower, "kafka") || firstLine(text, durability) > 0:
		r.fail(err.Line, err.Cause)
	}
	return true
}
