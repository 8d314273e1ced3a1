package input

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/yamltree"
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
	if n = child(n, path...); yamltree.IsNull(n) {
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

func entryOf(key string, value *yaml.Node) entry {
	e := entry{key: key, value: scalar(value), line: value.Line}
	if value.Kind != yaml.ScalarNode || !strings.HasPrefix(value.Tag, "!!") {
		e.doubt = "a placeholder"
	}
	return e
}

// flatten lists every scalar under n, with the keys that lead to it joined by dots.
func flatten(entries []entry, prefix string, n *yaml.Node) []entry {
	switch {
	case n == nil:
	case n.Kind == yaml.ScalarNode || isTemplate(n):
		entries = append(entries, entryOf(prefix, n))
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			entries = flatten(entries, prefix, item)
		}
	default:
		if prefix != "" {
			prefix += "."
		}
		for _, p := range yamltree.Pairs(n) {
			// Only a key's end matters, and long keys over many leaves would fill the memory.
			key := prefix + p.Key.Value
			entries = flatten(entries, key[max(0, len(key)-256):], p.Value)
		}
	}
	return entries
}

// readYAML reports false if no document has any structure.
func (r *reader) readYAML(roots []*yaml.Node) (structured bool) {
	for _, root := range roots {
		if root.Kind != yaml.ScalarNode {
			structured = true
			r.readDocument(root)
		}
	}
	return structured
}

func (r *reader) readDocument(root *yaml.Node) {
	switch {
	case root.Kind == yaml.SequenceNode:
		for _, item := range root.Content {
			r.readDocument(item)
		}
	case r.inKustomization():
		r.readKustomization(root)
	case child(root, "kind") != nil && child(root, "apiVersion") != nil:
		r.readResource(root)
	case isCompose(root):
		r.readCompose(root)
	case child(root, "version") != nil && isOwnFile(root):
		r.own = true
	default:
		entries := flatten(nil, "", root)
		r.addProducers(entries)
		if child(root, "spring") != nil {
			r.skipIfDecisive(entries, "topic settings in an application's own file", describeInstead)
		} else {
			r.skipIfDecisive(entries, "Helm values, or other YAML with no fixed meaning", renderInstead)
		}
	}
}

// isOwnFile recognises ackcheck's scenarios and saved results, which quote settings.
func isOwnFile(root *yaml.Node) bool {
	return scalar(root, "version") == "1" &&
		(child(root, "steps") != nil || child(root, "runs") != nil || child(root, "cells") != nil || child(root, "waivers") != nil ||
			child(root, "topics") != nil && child(root, "status") != nil)
}

// skipIfDecisive names a form that is not read, if it sets something that matters.
func (r *reader) skipIfDecisive(entries []entry, form, advice string) {
	for _, e := range entries {
		leaf := e.key[strings.LastIndexByte(e.key, '.')+1:]
		kafka := containsAny(strings.ToLower(e.key), "kafka", "topic", "provisioning")
		if durability.MatchString(e.key) || kafka && leaf != "factor" && durability.MatchString(leaf) || firstLine(e.value, durability) > 0 {
			r.skip(e.line, form, advice)
			return
		}
	}
}
