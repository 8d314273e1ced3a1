package input

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/audit/input/internal/shell"
	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

// The commands of kafka-topics --create, in a script or in a YAML file's text. What is not read here is left to the sweep.

var topicsTool = regexp.MustCompile(`(^|[/\\])kafka-topics(\.sh|\.bat)?$`)

func isScript(file, text string) bool {
	return slices.Contains([]string{".sh", ".bash"}, filepath.Ext(file)) || strings.HasPrefix(text, "#!") && !strings.HasPrefix(text, "#!yaml")
}

// script is a text of commands that starts below a line of the file.
type script struct {
	*reader
	above int
	// inline says that the text has other lines than the file, so all is put on its first.
	inline bool
	// read holds the lines of the text whose commands were read.
	read map[int]bool
	// depth counts the texts that this one is inside.
	depth int
}

func (s *script) place(line int) Place {
	if s.inline {
		line = 1
	}
	return Place{s.file, s.above + line}
}

// readScript reads a whole file, or a text that has the file's own lines.
func readScript(r *reader, text string) {
	s := script{reader: r, above: r.offset}
	for line := range s.run(text) {
		r.claim(entry{at: s.place(line)})
	}
}

// run returns the lines that it has understood.
func (s *script) run(text string) map[int]bool {
	if !strings.Contains(text, "kafka-topics") || !strings.Contains(text, "--create") {
		return nil
	}
	commands, err := shell.Commands(text)
	if errors.Is(err, shell.ErrLimit) {
		s.err = cmp.Or(s.err, &fault{s.place(1), err.Error()})
	}
	s.read = map[int]bool{}
	var others []shell.Command
	for _, c := range commands {
		if !s.command(c) {
			others = append(others, c)
		}
	}
	// One line may hold several commands.
	for _, c := range others {
		if slices.ContainsFunc(c.Words, func(w shell.Word) bool {
			return changeFlag.MatchString(w.Text) || w.Text == "create" || setsDurability(w.Text)
		}) {
			for line := c.First; line <= c.Last; line++ {
				delete(s.read, line)
			}
		}
	}
	return s.read
}

// command reports whether it has read the command.
func (s *script) command(c shell.Command) bool {
	if c.Words[0].Text == "echo" || c.Words[0].Text == "printf" {
		return false
	}
	tool := slices.IndexFunc(c.Words, func(w shell.Word) bool { return topicsTool.MatchString(w.Text) })
	understood := tool >= 0 && s.create(c.Words[tool+1:], s.place(c.First))
	// A script may follow a shell's -c, or be all of a Compose command whose entrypoint ends in that.
	i := slices.IndexFunc(c.Words, func(w shell.Word) bool { return shellOption.MatchString(w.Text) })
	if tool < 0 && (i >= 0 || len(c.Words) == 1) && i+1 < len(c.Words) && s.depth < maxInnerScripts {
		text := c.Words[i+1].Text
		inner := script{reader: s.reader, above: s.place(c.Words[i+1].Lines[0]).Line - 1, inline: s.inline, depth: s.depth + 1}
		understood = inner.readWhole(text)
	}
	if understood {
		for line := c.First; line <= c.Last; line++ {
			s.read[line] = true
		}
		for _, w := range c.Words {
			for _, line := range w.Lines {
				s.read[line] = true
			}
		}
	}
	return understood
}

const maxInnerScripts = 4

var shellOption = regexp.MustCompile(`^-[a-z]*c[a-z]?$`)

// readWhole reports whether the text creates topics, and speaks of them in no other way.
func (s *script) readWhole(text string) bool {
	read := s.run(text)
	return len(read) > 0 && mentionIn(text, "", func(line int) bool { return read[line] }) == 0
}

// bareOptions are those of kafka-topics that take no value.
var bareOptions = strings.Fields("--create --if-not-exists --force --disable-rack-aware")

// create reads the arguments of kafka-topics, and reports whether they create a topic in a way that is understood.
func (s *script) create(args []shell.Word, at Place) bool {
	if !slices.ContainsFunc(args, func(w shell.Word) bool { return w.Text == "--create" }) {
		return false
	}
	t, open := topicEntry{at: at, form: declared}, false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		option, value, attached := strings.Cut(arg.Text, "=")
		switch {
		case slices.Contains(bareOptions, option):
			continue
		case arg.Unknown && !strings.HasPrefix(option, "--"):
			open = true
			continue
		case !attached && i+1 < len(args):
			i++
			arg, value = args[i], args[i].Text
		}
		e := entry{value: value, partial: true, at: s.place(arg.Lines[len(arg.Lines)-1])}
		if arg.Unknown {
			e.doubt = "set only when the script runs"
		}
		switch option {
		case "--topic":
			t.name = value
		case "--replication-factor":
			s.setFactor(&t, e)
		case "--replica-assignment":
			for partition := range strings.SplitSeq(value, ",") {
				t.placeIDs(strings.Split(strings.ReplaceAll(partition, " ", ""), ":"), e.at)
			}
		case "--config":
			e.key, e.value, _ = strings.Cut(value, "=")
			e.key = strings.TrimSpace(e.key)
			if placeholder.MatchString(e.key) {
				open = true
			} else if _, known := topicSetting(strings.ToLower(e.key)); !known && setsDurability(value) {
				return false
			}
			s.setFrom(&t.values, e, topicSetting, FromTopic)
		case "--partitions", "--bootstrap-server", "--zookeeper", "--command-config":
		default: // The tool takes any prefix of an option's name.
			return false
		}
	}
	if t.name == "" {
		return false
	}
	if rf := t.values[RF]; open {
		t.values.doubt(at, "the command has arguments that are set only when the script runs")
		t.values[RF] = cmp.Or(rf, t.values[RF]) // The tool refuses a second RF.
	}
	s.addTopic(t)
	return true
}

// readCommandsUnder reads each text, and each list of arguments, that may be a command.
func readCommandsUnder(r *reader, n *yaml.Node) {
	if r.nodes[n] {
		return
	}
	if n.Kind == yaml.ScalarNode && strings.Contains(n.Value, "kafka-topics") {
		s := script{reader: r, above: r.offset + n.Line - 1, inline: true}
		if n.Style&yaml.LiteralStyle != 0 {
			s.above, s.inline = s.above+1, false
		}
		// Compose and Kubernetes both write a shell's $ as $$.
		if s.readWhole(strings.ReplaceAll(n.Value, "$$", "$")) {
			r.claimNodes(n)
		}
	}
	if n.Kind == yaml.MappingNode {
		readArguments(r, slices.Concat(items(child(n, "entrypoint")), items(child(n, "command")), items(child(n, "args"))))
		for _, p := range yamltree.Pairs(n) {
			readCommandsUnder(r, p.Value)
		}
	}
	for _, item := range items(n) {
		readCommandsUnder(r, item)
	}
}

func readArguments(r *reader, nodes []*yaml.Node) {
	tool := slices.IndexFunc(nodes, func(n *yaml.Node) bool { return topicsTool.MatchString(n.Value) })
	if tool < 0 {
		return
	}
	var args []shell.Word
	for _, n := range nodes[tool+1:] {
		args = append(args, shell.Word{Text: n.Value, Unknown: n.Kind != yaml.ScalarNode || strings.Contains(n.Value, "$"), Lines: []int{n.Line}})
	}
	if s := (script{reader: r, above: r.offset}); s.create(args, r.at(nodes[tool].Line)) {
		r.claimNodes(nodes...)
	}
}
