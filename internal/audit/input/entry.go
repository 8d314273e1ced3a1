package input

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// From the entries of any format to the values of settings.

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
