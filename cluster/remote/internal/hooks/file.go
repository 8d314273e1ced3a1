// Package hooks reads and runs the user's own commands for faults and their cures.
package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }() // It was only read.
	f := &File{Timeout: defaultTimeout, path: path, hooks: map[scenario.Action]hook{}}
	data, err := host.ReadAll(in, maxFile)
	if err == nil {
		f.dir, err = filepath.Abs(filepath.Dir(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	roots, bad := yamltree.Parse(host.DropPrompt(host.Text(data)))
	switch {
	case bad != nil:
		return nil, f.errorf(bad.Line, "%s", bad.Cause)
	case len(roots) != 1:
		return nil, f.errorf(1, "a file of hooks is one YAML document, and this has %d", len(roots))
	}
	if err := f.eachKey(roots[0], f.read); err != nil {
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

func (f *File) eachKey(n *yaml.Node, read func(key string, line int, value *yaml.Node) error) error {
	if n.Kind != yaml.MappingNode {
		return f.errorf(n.Line, "this must be a map, as in kill: {do: [docker, kill, \"kafka-{id}\"], cure: [docker, start, \"kafka-{id}\"]}")
	}
	var seen []string
	for _, pair := range yamltree.Pairs(n) {
		key := strings.ToLower(pair.Key.Value)
		if slices.Contains(seen, key) {
			return f.errorf(pair.Key.Line, "%s is given twice", key)
		}
		seen = append(seen, key)
		if err := read(key, pair.Key.Line, pair.Value); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) read(key string, line int, value *yaml.Node) (err error) {
	i := slices.IndexFunc(Faults, func(fault scenario.Action) bool { return Name(fault) == key })
	switch {
	case key == "version" && value.Value != "1":
		return f.errorf(line, "the version must be 1")
	case key == "version":
	case key == "timeout":
		if f.Timeout, err = time.ParseDuration(value.Value); err != nil || f.Timeout <= 0 {
			return f.errorf(line, "the timeout must be a time above zero, such as 90s")
		}
	case i < 0:
		return f.errorf(line, "%.40q is not version, timeout, kill, pause, stop, isolate, power-loss or wipe", key)
	default:
		f.hooks[Faults[i]], err = f.readHook(key, line, value)
	}
	return err
}

func (f *File) readHook(name string, line int, n *yaml.Node) (h hook, err error) {
	err = f.eachKey(n, func(key string, line int, value *yaml.Node) (err error) {
		into := map[string]*template{"do": &h.do, "cure": &h.cure}[key]
		if into == nil {
			return f.errorf(line, "%.40q is not do or cure", key)
		}
		*into, err = f.readCommand(line, value)
		return err
	})
	if err == nil && (h.do.words == nil || h.cure.words == nil) {
		err = f.errorf(line, "%s needs both do and cure", name)
	}
	return h, err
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
