package input

import (
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
)

var (
	blockOpens  = regexp.MustCompile(`(\{%|\{\{|<%|%\{)[-~]?\s*(if|unless|for|range|with)\b|<%.*\bdo\b`)
	blockCloses = regexp.MustCompile(`(\{%|\{\{|<%|%\{)[-~]?\s*end`)
	// A line that a template turns into settings of any name.
	generates  = regexp.MustCompile(`^(\{\{|<%=|\$\{|\{%-?\s*include)`)
	clientAcks = regexp.MustCompile(`^(spring\.\S*|request\.required\.)?acks\s*[=:]`)
	inlineTag  = regexp.MustCompile(`\{%.*?%\}|\{\{-?\s*(if|else|end|range|with)\b.*?\}\}|<%[^=].*?%>`)
)

// readProperties reads a Java or librdkafka properties file, of a broker or of a client.
func (r *reader) readProperties(text string) {
	documents, generated := splitProperties(text)
	all := slices.Concat(documents...)
	if first := brokerMarker(all); first > 0 {
		b := broker{at: r.at(first)}
		if generated {
			b.elsewhere = "the template adds settings of its own"
		}
		r.addBroker(b, all)
		// Several files may have been piped in as one. Acks with another prefix are a plug-in's own.
		r.addProducers(slices.DeleteFunc(all, func(e entry) bool { return !clientAcks.MatchString(e.key + "=") }))
		return
	}
	for _, entries := range documents {
		r.addProducers(entries)
	}
	for _, e := range all {
		if durability.MatchString(e.key) {
			r.skip(e.line, "topic or broker settings in a script or an application's own file", describeInstead)
		}
	}
}

// splitProperties returns the entries of each of Spring's "#---" documents.
// The library knows no line numbers, so it is given one logical line at a time.
func splitProperties(text string) (documents [][]entry, generated bool) {
	documents = [][]entry{nil}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	var logical []string
	depth := 0
	for n, line := range lines(text + "\n") {
		line = strings.TrimLeft(line, " \t\f")
		if len(logical) == 0 && (line == "#---" || line == "!---") {
			documents = append(documents, nil)
		}
		if len(logical) == 0 && (line == "" || isComment(line)) {
			continue
		}
		logical = append(logical, line)
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			continue
		}
		e := entry{line: n - len(logical) + 1}
		line, logical = strings.Join(logical, "\n"), logical[:0]
		if depth += len(blockOpens.FindAllString(line, -1)); depth > 0 {
			e.doubt = "inside a template's condition or loop"
		}
		depth = max(depth-len(blockCloses.FindAllString(line, -1)), 0)
		line = inlineTag.ReplaceAllString(line, "")
		generated = generated || generates.MatchString(line)
		// The library refuses only a line with no key or a bad \u escape, which sets nothing here.
		if p, err := loader.LoadBytes([]byte(strings.TrimPrefix(line, "export ") + "\n")); err == nil && p.Len() == 1 {
			key := p.Keys()[0]
			e.key = strings.Trim(key, `"'`)
			e.value, _ = p.Get(key)
			documents[len(documents)-1] = append(documents[len(documents)-1], e)
		}
	}
	return documents, generated
}

// brokerMarker returns the first line that shows the entries to be a broker's, or 0.
func brokerMarker(entries []entry) int {
	var sure, likely []int
	client := false
	for _, e := range entries {
		switch key := strings.ToLower(e.key); key {
		case "process.roles", "log.dirs", "default.replication.factor", "log.flush.interval.messages",
			"controller.quorum.voters", "offsets.topic.replication.factor":
			sure = append(sure, e.line)
		case "min.insync.replicas", "unclean.leader.election.enable", "broker.id", "num.partitions":
			likely = append(likely, e.line, e.line)
		case "node.id", "listeners", "advertised.listeners", "zookeeper.connect", "log.dir", "log.retention.hours":
			likely = append(likely, e.line)
		case "bootstrap.servers", "group.id", "kafkastore.bootstrap.servers", "version": // The last is meta.properties.
			client = true
		}
	}
	if len(sure) == 0 && (client || len(likely) < 2) {
		return 0
	}
	return slices.Min(append(sure, likely...))
}
