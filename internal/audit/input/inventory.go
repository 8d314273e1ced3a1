package input

import (
	"fmt"
	"strings"
)

// Inventory is what the inputs say, before it is joined.
type Inventory struct {
	// Unread lists the inputs that decide durability in a form that is not read.
	Unread []Unread
	// Notes are remarks on the inputs as a whole.
	Notes []string

	brokers   []broker
	topics    []topicEntry
	producers []producer
	evidence  []evidence
	profiles  []string
}

// Unread is an input that was recognised and not read.
type Unread struct {
	At Place
	// Form names the kind of input, and Advice says what to audit instead.
	Form, Advice string
	// OnlyAcks says that nothing but acks is in doubt, which the user can supply.
	OnlyAcks bool
}

// clusterID names a Strimzi cluster. All other inputs share the zero clusterID.
type clusterID struct{ name, namespace string }

// matches takes a missing namespace for any, as kubectl fills it in later.
func (c clusterID) matches(other clusterID) bool {
	return c.name == other.name && (c.namespace == other.namespace || c.namespace == "" || other.namespace == "")
}

// layer is a source of broker defaults. Kafka prefers the later ones.
type layer int

const (
	static layer = iota
	clusterDynamic
	brokerDynamic
	effective // kafka-configs --all, which has applied the others
)

// broker is one source of defaults for topics.
type broker struct {
	cluster clusterID
	at      Place
	layer   layer
	values  Values
	// elsewhere says why a setting that is not here may still be set.
	elsewhere      string
	controllerOnly bool
}

// topicForm is the kind of input that a topicEntry is from.
type topicForm int

const (
	declared       topicForm = iota // a KafkaTopic, or KAFKA_CREATE_TOPICS
	described                       // kafka-topics, which lists all that is not Kafka's default
	partitionsOnly                  // kafka-topics, cut or filtered
	dynamicConfigs
	allConfigs
	written // named by a producer, and by nothing else
)

// topicEntry is what one input says about one topic.
type topicEntry struct {
	name    string
	cluster clusterID
	at      Place
	form    topicForm
	values  Values
	// configsListed says that kafka-configs gave the topic's own settings.
	configsListed bool
	// smallestISR is the size of the smallest ISR that is not full, seen at isrAt.
	smallestISR int
	isrAt       Place
}

// evidence is something that an input shows about a cluster as a whole.
type evidence struct {
	cluster clusterID
	at      Place
	version Version
	// elr is set where the input states it, and noELR where it only rules it out.
	elr   *bool
	noELR string
	// ephemeral says that a broker's log does not outlive its pod.
	ephemeral bool
	brokers   *brokerCount
	note      string
}

func zooKeeper(cluster clusterID, at Place) evidence {
	return evidence{cluster: cluster, at: at, noELR: "ZooKeeper mode", note: "this cluster runs on ZooKeeper, and the model is of KRaft"}
}

// reader reads one file into an Inventory, and keeps the first error.
type reader struct {
	*Inventory
	file string
	// offset is the number of lines above the text, when that is embedded in the file.
	offset int
	// found is set once the file has turned out to be about Kafka.
	found bool
	// own is set for a file that ackcheck reads or writes, which only quotes settings.
	own bool
	err error
}

func (r *reader) at(line int) Place { return Place{r.file, r.offset + line} }

func (r *reader) fail(line int, cause string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", r.at(line), cause)
	}
}

func (r *reader) value(s Setting, text string, origin Origin, line int) Value {
	v, err := s.parse(text, origin, r.at(line))
	if r.err == nil {
		r.err = err
	}
	return v
}

// entry is a key and its value, from any format.
type entry struct {
	key, value string
	line       int
	// doubt says why the entry may not take effect as it is written.
	doubt string
}

func (r *reader) entryValue(s Setting, e entry, origin Origin) Value {
	if e.doubt != "" {
		return Value{Origin: Unknown, At: r.at(e.line), Why: e.doubt}
	}
	return r.value(s, e.value, origin, e.line)
}

// setFrom stores the entry if lookup knows its key.
func (r *reader) setFrom(values *Values, e entry, lookup func(string) (Setting, bool), origin Origin) {
	name := strings.ToLower(e.key)
	if s, ok := lookup(name); ok {
		if name != e.key {
			e.doubt = "Kafka ignores a name that is not in lower case"
		}
		values[s] = r.entryValue(s, e, origin)
	}
}

// addBroker reads a broker's static configuration. A later entry overrides an earlier one.
func (r *reader) addBroker(b broker, entries []entry) {
	for _, e := range entries {
		r.setFrom(&b.values, e, brokerSetting, FromBroker)
		switch e.key {
		case "process.roles":
			b.controllerOnly = strings.Trim(e.value, ` "'`) == "controller"
		case "zookeeper.connect":
			r.addEvidence(zooKeeper(b.cluster, r.at(e.line)))
		case "inter.broker.protocol.version":
			r.addVersion(b.cluster, e.value, e.line)
		}
	}
	r.brokers, r.found = append(r.brokers, b), true
}

func (r *reader) addTopic(t topicEntry) { r.topics, r.found = append(r.topics, t), true }

func (r *reader) addEvidence(e evidence) { r.evidence, r.found = append(r.evidence, e), true }

// addVersion passes over a text that is no version, such as "latest" or a placeholder.
func (r *reader) addVersion(cluster clusterID, text string, line int) {
	if v, err := ParseVersion(text); err == nil {
		r.addEvidence(evidence{cluster: cluster, at: r.at(line), version: v})
	}
}

// skip records a form that is not read, once for each file.
func (r *reader) skip(line int, form, advice string) {
	if n := len(r.Unread); n == 0 || r.Unread[n-1].At.File != r.file || r.Unread[n-1].Form != form {
		r.Unread = append(r.Unread, Unread{At: r.at(line), Form: form, Advice: advice})
	}
	r.found = true
}
