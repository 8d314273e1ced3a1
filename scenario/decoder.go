package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

// decoder reads YAML nodes as values. It keeps the first error and goes on with
// zero values, so that its callers read as a description of the format.
type decoder struct {
	file string
	err  error
}

// value is a node and the key that it stands under.
type value struct {
	key  string
	line int
	node *yaml.Node
}

func (v value) isNull() bool { return yamltree.IsNull(v.node) }

func (d *decoder) check(v value, err error) {
	if d.err == nil && err != nil {
		d.err = located(d.file, v.line, err)
	}
}

func (d *decoder) failf(v value, format string, args ...any) {
	d.check(v, fmt.Errorf(format, args...))
}

// located puts as much of "file:line:" before an error as is known.
func located(file string, line int, err error) error {
	switch {
	case file == "" && line == 0:
		return err
	case file == "":
		return fmt.Errorf("line %d: %w", line, err)
	case line == 0:
		return fmt.Errorf("%s: %w", file, err)
	default:
		return fmt.Errorf("%s:%d: %w", file, line, err)
	}
}

// mapping returns the entries of v, each with its key spelt by spell. If any keys are known, it may have no others.
func (d *decoder) mapping(v value, spell func(string) string, known ...string) []value {
	if v.node.Kind != yaml.MappingNode && !v.isNull() {
		d.failf(v, "%s must hold keys and values, as in {key: value}", v.key)
	}
	if d.err != nil { // Only the first error is kept, and suggestions are costly.
		return nil
	}
	fields, fault := yamltree.Fields(v.node, spell, known...)
	if fault != nil && isSetting(fault.UnknownKey) {
		d.failf(value{line: fault.Line}, `%s is a Kafka setting, and belongs under "settings"`, fault.UnknownKey)
	} else if fault != nil {
		d.failf(value{line: fault.Line}, "%s", fault.Cause)
	}
	values := make([]value, len(fields))
	for i, f := range fields {
		values[i] = value{f.Key, f.Line, f.Value}
	}
	return values
}

func (d *decoder) keyed(v value, known ...string) []value { return d.mapping(v, fold, known...) }

func isSetting(name string) bool {
	config := DefaultConfig()
	return slices.ContainsFunc(config.fields(), func(f field) bool { return f.name == name })
}

// list returns the items of v. A single value stands for a list of one.
func (d *decoder) list(v value) []value {
	if v.isNull() {
		d.failf(v, "%s needs a list; write [] for an empty one", v.key)
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = value{v.key, n.Line, n}
	}
	return items
}

func (d *decoder) text(v value) string {
	if v.isNull() {
		d.failf(v, "%s needs a value", v.key)
	} else if v.node.Kind != yaml.ScalarNode {
		d.failf(v, "%s takes a single value", v.key)
	}
	return v.node.Value
}

func (d *decoder) names(v value) []string {
	names := []string{}
	for _, item := range d.list(v) {
		names = append(names, d.text(item))
	}
	return names
}

func (d *decoder) number(v value, least, most int) int {
	text := strings.TrimSpace(d.text(v))
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		d.failf(v, "%s must be a whole number from %d to %d, not %.60q", v.key, least, most, text)
		return least
	}
	return n
}

func (d *decoder) boolean(v value) bool {
	switch fold(d.text(v)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		d.failf(v, "%s must be true or false, not %.60q", v.key, v.node.Value)
	}
	return false
}

func (d *decoder) span(v value) Span {
	s, err := parseSpan(d.text(v))
	d.check(v, err)
	return s
}

func (d *decoder) fixedTime(v value) time.Duration {
	s := d.span(v)
	if s.Of != "" {
		d.failf(v, "%s must be a fixed time, such as 200ms", v.key)
	}
	return s.Fixed
}

// positiveSpan refuses zero, which a Step would take for "not given".
func (d *decoder) positiveSpan(v value) Span {
	s := d.span(v)
	if s.IsZero() {
		d.failf(v, "%s must be longer than zero", v.key)
	}
	return s
}

func keyword[W ~string](d *decoder, v value, known []W) W {
	word := W(fold(d.text(v)))
	if !slices.Contains(known, word) {
		d.check(v, unknown(v.key, v.node.Value, known))
	}
	return word
}

// either reports whether v is the second of two words.
func (d *decoder) either(v value, usual, other string) bool {
	return keyword(d, v, []string{usual, other}) == other
}

const notABroker = "%.60q is not a broker: brokers count from 1 to at most %d"

// nodes reads "2", "[2, controller-1]", "2,3" as kafka-topics prints it, or "none".
func (d *decoder) nodes(v value) Nodes {
	var set Nodes
	for _, item := range d.list(v) {
		for word := range strings.SplitSeq(d.text(item), ",") {
			word = fold(word)
			number, isVoter := strings.CutPrefix(strings.Replace(word, " ", "-", 1), voterPrefix)
			switch id, err := strconv.Atoi(number); {
			case isVoter && err == nil && id >= 1 && id <= MaxControllers:
				set |= Voter(id)
			case isVoter:
				d.failf(item, "%.60q is not a controller: they count from 1 to at most %d", word, MaxControllers)
			case word == "controller":
				set |= Controller
			case word == "clients":
				set |= Clients
			case word == "none":
			case err == nil && id >= 1 && id <= MaxBrokers:
				set |= Brokers(history.BrokerID(id))
			default:
				d.failf(item, notABroker, word, MaxBrokers)
			}
		}
	}
	return set
}
