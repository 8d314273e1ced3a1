package input

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host"
	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

// Taking one file from its bytes to its reader, and through the sweeps.

var (
	errBinary = errors.New("this is not a text file")
	// textExtension matches the files that are damaged, rather than of no concern, if they are not text.
	textExtension = regexp.MustCompile(`(?i)\.(ya?ml|json|properties|tf|tfvars|sh)$`)
)

func (f inputFile) load() ([]byte, error) {
	from := f.stdin
	if from == nil {
		file, err := os.Open(f.path)
		if err != nil {
			return nil, errors.Unwrap(err) // The caller names the file.
		}
		defer func() { _ = file.Close() }() // It was only read.
		from = file
	}
	buffered := bufio.NewReader(from)
	if head, _ := buffered.Peek(1024); isBinary(head) { // An error comes again below.
		return nil, errBinary
	}
	return host.ReadAll(buffered, maxFileBytes)
}

func (r *reader) readFile(f inputFile) (empty bool) {
	data, err := f.load()
	if err != nil {
		if f.given || !errors.Is(err, errBinary) || textExtension.MatchString(f.path) {
			r.fail(0, err.Error())
		}
		return false
	}
	r.invisible = invisibleMarks(data)
	text, before := host.Text(data), len(r.producers)
	r.readBuild(text)
	switch extension := strings.ToLower(filepath.Ext(f.path)); {
	case r.evaluated[filepath.Clean(f.path)]:
		r.found = true
	case slices.Contains(codeExtensions, extension):
		if !testCode.MatchString(filepath.ToSlash(f.inside)) {
			r.sweepCode(text)
		}
		return false
	case extension == ".xml": // No reader knows XML, but a producer or a topic may be set up in it.
		text, r.own = blankXMLComments(text), strings.Contains(text, `<testsuite name="ackcheck`)
		r.sweeps = append(r.sweeps, func() { r.sweepText(text) })
	case strings.HasPrefix(text, ownReport):
		r.own = true
	default:
		r.read(text)
	}
	if !r.own {
		r.sweepVariables(text)
		r.catchAcks(text, r.producers[before:])
	}
	return len(bytes.TrimSpace(data)) == 0
}

// ownReport starts the audit's own text, which quotes settings.
const ownReport = "Gate: survives "

// close sweeps a file. One that the user named gets a word if it holds nothing of use.
func (r *reader) close(f inputFile, empty bool) {
	for _, sweep := range r.sweeps {
		if !r.own && !r.named && r.err == nil {
			sweep()
		}
	}
	switch {
	case r.err != nil:
		r.faults = append(r.faults, r.err)
	case r.found || !f.given:
	case f.stdin != nil || empty:
		// The topics that a failed command would have listed must not go unjudged.
		r.skip(0, "input with no Kafka settings", "check the command that wrote it")
	default:
		r.Notes = append(r.Notes, f.path+" holds no setting that decides durability")
	}
}

// sibling parses a YAML file that a tool would read along with this one. It returns nil if there is none to be had.
func (r *reader) sibling(name string) (*reader, *yaml.Node) {
	path := filepath.Join(filepath.Dir(r.file), name)
	if info, err := os.Stat(path); r.file == stdinName || err != nil || !info.Mode().IsRegular() || r.excluded(name) || r.excluded(path) {
		return nil, nil
	}
	other := r.readerOf(path)
	data, err := inputFile{path: path}.load()
	if err != nil || len(data) > maxYAMLBytes {
		return other, nil
	}
	if roots, _ := yamltree.Parse(host.Text(data)); len(roots) > 0 {
		return other, roots[0]
	}
	return other, nil
}

func isBinary(head []byte) bool { return slices.Contains(host.UTF8(head), 0) }
