package input

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

// child follows a path of keys. As in most YAML readers, the last of two equal keys wins.
func child(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		pairs := yamltree.Pairs(n)
		n = nil
		for _, p := range pairs {
			if p.Key.Value == key {
				n = p.Value
			}
		}
	}
	return n
}

// scalar returns the text at the path, or "".
func scalar(n *yaml.Node, path ...string) string {
	n = child(n, path...)
	if yamltree.IsNull(n) {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

func items(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// isTemplate reports whether the node is an unquoted "{{ x }}", which YAML reads as two mappings.
func isTemplate(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
}

// isOpaque reports whether something stands where a mapping of settings should.
func isOpaque(config *yaml.Node) bool {
	return !yamltree.IsNull(config) && (config.Kind != yaml.MappingNode || isTemplate(config))
}

func (r *reader) entryOf(key string, value *yaml.Node) entry {
	e := entry{key: key, value: scalar(value), at: r.at(value.Line), node: value}
	if value.Kind != yaml.ScalarNode || !strings.HasPrefix(value.Tag, "!!") {
		e.doubt = "a placeholder"
	}
	return e
}

// settingsIn lists a mapping of Kafka's settings, whose names are never nested.
func (r *reader) settingsIn(config *yaml.Node) []entry {
	var entries []entry
	for _, p := range yamltree.Pairs(config) {
		entries = append(entries, r.entryOf(p.Key.Value, p.Value))
	}
	return entries
}

// flatten lists every scalar under n, with the keys that lead to it joined by dots.
func (r *reader) flatten(entries []entry, prefix string, n *yaml.Node) []entry {
	switch {
	case n == nil:
	case n.Kind == yaml.ScalarNode || isTemplate(n):
		entries = append(entries, r.entryOf(prefix, n))
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			entries = r.flatten(entries, prefix, item)
		}
	default:
		if prefix != "" {
			prefix += "."
		}
		for _, p := range yamltree.Pairs(n) {
			// Only a key's end matters, and long keys over many leaves would fill the memory.
			key := prefix + p.Key.Value
			entries = r.flatten(entries, key[max(0, len(key)-256):], p.Value)
		}
	}
	return entries
}
