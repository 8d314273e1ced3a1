// Package hooks reads and runs the user's own commands for faults and their cures.
package hooks

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host"
	"github.com/ackcheck/ackcheck/internal/host/yamltree"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	defaultTimeout = 20 * time.Second
	maxFile        = 1 << 20
)

// Faults lists those that a hook can stand for.
var Faults = []scenario.Action{scenario.Kill, scenario.Pause, scenario.Stop, scenario.Cut, scenario.PowerLoss, scenario.Wipe}

// Name returns a fault's key in a file. The only cut is that of one broker from the whole cluster.
func Name(fault scenario.Action) string {
	if fault == scenario.Cut {
		return "isolate"
	}
	return string(fault)
}

// File is a file of hooks. The zero File has none.
type File struct {
	// Timeout bounds each command, and then the wait for its effect.
	Timeout   time.Duration
	path, dir string
	hooks     map[scenario.Action]hook
}

type hook struct{ do, cure template }

type template struct {
	line  int
	words []string
}

// Has reports whether there is a hook for the fault.
func (f *File) Has(fault scenario.Action) bool { return f.hooks[fault].do.words != nil }

// Load reads a file.
func Load(path string) (*File, error) {
	data, err := host.ReadFile(path, maxFile)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &File{Timeout: defaultTimeout, path: path, dir: dir, hooks: map[scenario.Action]hook{}}
	roots, bad := yamltree.Parse(host.DropPrompt(host.Text(data)))
	switch {
	case bad != nil:
		return nil, f.errorf(bad.Line, "%s", bad.Cause)
	case len(roots) != 1:
		return nil, f.errorf(1, "a file of hooks is one YAML document, and this has %d", len(roots))
	}
	if err := f.read(roots[0]); err != nil {
		return nil, err
	}
	if len(f.hooks) == 0 {
		return nil, f.errorf(1, "there is no hook")
	}
	return f, nil
}

func (f *File) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.path, line, fmt.Errorf(format, args...))
}

func (f *File) fields(n *yaml.Node, known ...string) ([]yamltree.Field, error) {
	if n.Kind != yaml.MappingNode {
		return nil, f.errorf(n.Line, `this must be a map, as in kill: {do: [docker, kill, "kafka-{id}"], cure: [docker, start, "kafka-{id}"]}`)
	}
	fields, bad := yamltree.Fields(n, strings.ToLower, known...)
	if bad != nil {
		return nil, f.errorf(bad.Line, "%s", bad.Cause)
	}
	return fields, nil
}

func (f *File) read(root *yaml.Node) error {
	keys, faults := []string{"version", "timeout"}, map[string]scenario.Action{}
	for _, fault := range Faults {
		keys = append(keys, Name(fault))
		faults[Name(fault)] = fault
	}
	fields, err := f.fields(root, keys...)
	if err != nil {
		return err
	}
	for _, field := range fields {
		switch field.Key {
		case "version":
			if field.Value.Value != "1" {
				return f.errorf(field.Line, "the version must be 1")
			}
		case "timeout":
			f.Timeout, err = time.ParseDuration(field.Value.Value)
			if err != nil || f.Timeout <= 0 {
				return f.errorf(field.Line, "the timeout must be a time above zero, such as 90s")
			}
		default:
			f.hooks[faults[field.Key]], err = f.readHook(field)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *File) readHook(of yamltree.Field) (hook, error) {
	fields, err := f.fields(of.Value, "do", "cure")
	if err != nil {
		return hook{}, err
	}
	commands := map[string]template{}
	for _, field := range fields {
		commands[field.Key], err = f.readCommand(field.Line, field.Value)
		if err != nil {
			return hook{}, err
		}
	}
	if len(commands) < 2 {
		return hook{}, f.errorf(of.Line, "%s needs both do and cure", of.Key)
	}
	return hook{commands["do"], commands["cure"]}, nil
}

// placeholder leaves a shell's ${name} alone.
var placeholder = regexp.MustCompile(`\$?\{[A-Za-z_]+\}`)

func (f *File) readCommand(line int, n *yaml.Node) (template, error) {
	t := template{line: line}
	if n.Kind != yaml.SequenceNode || len(n.Content) == 0 {
		return t, f.errorf(line, `no shell reads a command, so it is a list of words, such as [docker, kill, "kafka-{id}"]`)
	}
	for _, word := range n.Content {
		if word.Kind != yaml.ScalarNode {
			return t, f.errorf(word.Line, `a word must be text; quote one that has braces, as in "{id}"`)
		}
		for _, name := range placeholder.FindAllString(word.Value, -1) {
			if _, known := (Broker{}).values()[name]; !known && name[0] != '$' {
				return t, f.errorf(word.Line, "%s is not {id}, {host}, {port} or {rack}", name)
			}
		}
		t.words = append(t.words, word.Value)
	}
	return t, nil
}
