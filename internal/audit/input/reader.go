package input

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/kafka"
)

// fault is why a file cannot be read.
type fault struct {
	at    Place
	cause string
}

func (f *fault) Error() string { return f.at.String() + ": " + f.cause }

// source is the state of one file.
type source struct {
	file string
	// found is set once the file has turned out to be about Kafka, and named once it is listed as not read.
	found, named bool
	// own is set for a file that ackcheck reads or writes, which only quotes settings.
	own bool
	// invisible names, by line, a character that is dropped as the file is decoded, and that Java would keep.
	invisible map[int]string
	err       *fault
	// waits says that a reader needs the other files first, so the sweeps must wait too.
	waits  bool
	sweeps []func()
}

// reader reads one file, or a text that is embedded in one.
type reader struct {
	*walker
	*source
	// offset is the number of lines above the text, when that is embedded in the file.
	offset int
}

func (r *reader) at(line int) Place { return Place{r.file, r.offset + line} }

// fail keeps the file's first error.
func (r *reader) fail(line int, cause string) { r.err = cmp.Or(r.err, &fault{r.at(line), cause}) }

// later runs a step once every file has been read.
func (r *reader) later(step func()) { r.steps, r.waits = append(r.steps, step), true }

// entry is a key and its value, from any format.
type entry struct {
	key, value string
	at         Place
	// node is nil unless the entry is from YAML.
	node *yaml.Node
	// partial says that its line or node holds more, so that reading it claims nothing.
	partial bool
	// doubt says why the entry may not take effect as it is written.
	doubt string
	// misread says why Java takes the line for another key, and garbled why for another value.
	misread, garbled string
}

// value reads an entry, which is thereby understood.
func (r *reader) value(s Setting, e entry, origin Origin) Value {
	r.claim(e)
	if why := cmp.Or(e.misread, e.garbled); why != "" {
		r.skipAt(e.at, "a line that does not mean what it seems to: "+why, "write it as name=value, with nothing before or after")
	}
	if e.doubt != "" {
		return unknown(e.at, e.doubt)
	}
	v, err := s.parse(e.value, origin, e.at)
	r.err = cmp.Or(r.err, err)
	return v
}

// setFrom stores the entry if lookup knows its key. If Kafka would not, it returns the setting that was meant.
func (r *reader) setFrom(values *Values, e entry, lookup func(string) (Setting, bool), origin Origin) (meant Setting, why string) {
	name := strings.ToLower(e.key)
	s, ok := lookup(name)
	if !ok {
		return 0, ""
	}
	if name != e.key {
		e.misread = "Kafka ignores a name that is not in lower case"
	}
	if v := r.value(s, e, origin); e.misread == "" {
		values[s] = v
	}
	return s, e.misread
}

// setFactor stores a topic's own RF. Kafka takes -1 for the brokers' default.
func (r *reader) setFactor(t *topicEntry, e entry) {
	if e.value == "-1" && e.doubt == "" {
		r.claim(e)
		return
	}
	t.values[RF] = RF.weaker(t.values[RF], r.value(RF, e, FromTopic))
}

// setConfig stores a topic's overrides from a YAML mapping.
func (r *reader) setConfig(t *topicEntry, config *yaml.Node) {
	if isOpaque(config) {
		t.doubtConfig(r.at(config.Line), "the whole config is a placeholder")
		return
	}
	for _, e := range r.settingsIn(config) {
		r.setFrom(&t.values, e, topicSetting, FromTopic)
	}
}

// doubtConfig makes all but the RF unknown.
func (t *topicEntry) doubtConfig(at Place, why string) {
	rf := t.values[RF]
	t.values.doubt(at, why)
	t.values[RF] = rf
}

// addBroker reads a broker's static configuration. A later entry overrides an earlier one.
func (r *reader) addBroker(b broker, entries []entry) *broker {
	var n node
	for _, e := range entries {
		if s, why := r.setFrom(&b.values, e, brokerSetting, FromBroker); why != "" {
			b.misread[s] = unknown(e.at, why+", so the default holds")
		}
		r.readBrokerFact(&b, &n, e)
	}
	if b.isWhole() {
		r.addNode(&b, n)
	}
	r.brokers, r.found = append(r.brokers, b), true
	return &r.brokers[len(r.brokers)-1]
}

// readBrokerFact reads what a broker's setting shows about the cluster.
func (r *reader) readBrokerFact(b *broker, n *node, e entry) {
	text := strings.Trim(trailingComment.ReplaceAllString(e.value, ""), ` "'`)
	plain := text
	if e.doubt != "" || placeholder.MatchString(text) {
		plain = ""
	}
	switch e.key {
	case "process.roles":
		if b.controllerOnly = text == "controller"; strings.Contains(text, "controller") && !b.controllerOnly {
			r.addEvidence(evidence{cluster: b.cluster, at: e.at, combined: true})
		}
	case "controller.quorum.voters":
		if voters := strings.Count(text, "@"); voters > 0 {
			r.addEvidence(evidence{cluster: b.cluster, at: e.at, controllers: &nodeCount{n: voters}})
		}
	case "zookeeper.connect":
		r.addEvidence(zooKeeper(b.cluster, e.at))
	case "inter.broker.protocol.version":
		r.addVersion(b.cluster, e)
	case "node.id", "broker.id":
		n.id = plain
	case "broker.rack":
		n.rack = plain
	case "offsets.topic.replication.factor":
		b.offsetsRF, _ = RF.parse(plain, FromBroker, e.at) // It decides no verdict, so a bad one is only unknown.
	case "num.partitions":
		r.claim(e)
	}
}

func (r *reader) addNode(b *broker, n node) {
	if n != (node{}) {
		r.addEvidence(evidence{cluster: b.cluster, at: b.at, node: &n})
	}
}

func (r *reader) addTopic(t topicEntry) { r.topics, r.found = append(r.topics, t), true }

func (r *reader) addEvidence(e evidence) { r.evidence, r.found = append(r.evidence, e), true }

// addVersion takes a text that is no version, such as "latest" or a placeholder, to leave it open.
func (r *reader) addVersion(cluster clusterID, e entry) {
	v, err := kafka.ParseVersion(e.value)
	r.addEvidence(evidence{cluster: cluster, at: e.at, version: v, vague: err != nil})
}

// skip records a form that is not read, once for each file.
func (r *reader) skip(line int, form, advice string) { r.skipAt(r.at(line), form, advice) }

func (r *reader) skipAt(at Place, form, advice string) {
	recent := r.Unread[max(0, len(r.Unread)-8):]
	if !slices.ContainsFunc(recent, func(u Unread) bool { return u.At.File == at.File && u.Form == form }) {
		r.Unread = append(r.Unread, Unread{At: at, Form: form, Advice: advice})
	}
	r.found, r.named = true, r.named || at.File == r.file
}
