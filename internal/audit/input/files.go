package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/textfile"
)

// Limits on the input. Tool output may be far longer than a file that people write.
const (
	maxFileBytes = 256 << 20
	maxYAMLBytes = 32 << 20
	maxLineBytes = 1 << 20
	maxFiles     = 100_000
	maxTopics    = 200_000
)

const stdinName = "stdin"

var (
	skippedFolders = []string{"node_modules", "vendor"}
	// Prose, data and programs quote settings that they do not apply.
	skippedExtensions = strings.Fields(".md .markdown .rst .adoc .html .svg .csv .tsv .log .jsonl .lock " +
		".go .java .kt .scala .groovy .clj .py .rb .js .jsx .ts .tsx .rs .c .h .cc .cpp .cs .php .ex .exs")
)

// Read reads files, folders and, for the path "-", stdin. In a folder it passes
// over whatever matches one of the exclude patterns by its name or by its path.
func Read(paths []string, stdin io.Reader, exclude []string) (*Inventory, error) {
	for _, pattern := range exclude {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("cannot exclude %q: %w", pattern, err)
		}
	}
	w := walker{Inventory: &Inventory{}, exclude: exclude, seen: map[string]bool{}}
	for _, path := range paths {
		var err error
		if path != "-" {
			err = w.visit(path, path, true)
		} else if w.firstVisit(path) {
			err = w.read(stdinName, stdin, true)
		}
		if err != nil {
			return nil, err
		}
	}
	return w.Inventory, nil
}

type walker struct {
	*Inventory
	exclude []string
	seen    map[string]bool
}

func (w *walker) firstVisit(key string) bool {
	seen := w.seen[key]
	w.seen[key] = true
	return !seen
}

// visit follows links, as a mounted ConfigMap is made of them, but sees each target once.
func (w *walker) visit(root, path string, named bool) error {
	info, err := os.Stat(path)
	if !named && (errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() && !info.Mode().IsRegular()) {
		return nil // A dangling link, a socket or a pipe holds no settings.
	} else if err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && !w.firstVisit(target) {
		return nil
	}
	if len(w.seen) > maxFiles {
		return fmt.Errorf("%s: there are more files than the limit of %d; name narrower folders", root, maxFiles)
	}
	if info.IsDir() {
		return w.visitFolder(root, path)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(w.read(path, f, named), f.Close())
}

func (w *walker) visitFolder(root, folder string) error {
	children, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		name := child.Name()
		path := filepath.Join(folder, name)
		inside, _ := filepath.Rel(root, path) // The path was made from the root.
		switch {
		case child.IsDir() && (strings.HasPrefix(name, ".") || slices.Contains(skippedFolders, name)):
		case !child.IsDir() && slices.Contains(skippedExtensions, strings.ToLower(filepath.Ext(name))):
		case w.excluded(name) || w.excluded(path) || w.excluded(inside):
		default:
			if err := w.visit(root, path, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) excluded(path string) bool {
	return slices.ContainsFunc(w.exclude, func(pattern string) bool {
		matched, _ := filepath.Match(filepath.Clean(pattern), path) // Read has checked the pattern.
		return matched
	})
}

// read takes one file. One that the user named gets a word if it holds nothing of use.
func (w *walker) read(name string, from io.Reader, named bool) error {
	buffered := bufio.NewReader(from)
	if head, _ := buffered.Peek(1024); isBinary(head) { // An error comes again below.
		if named {
			return fmt.Errorf("%s: this is not a text file", name)
		}
		return nil
	}
	data, err := textfile.ReadAll(buffered, maxFileBytes)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r := reader{Inventory: w.Inventory, file: name}
	text, before := textfile.Decode(data), len(w.producers)
	if strings.EqualFold(filepath.Ext(name), ".xml") { // No reader knows XML, but a producer may be set up in it.
		text, r.own = blankXMLComments(text), strings.Contains(text, `<testsuite name="ackcheck`)
	} else {
		r.read(text)
	}
	if !r.own {
		r.catchAcks(text, w.producers[before:])
	}
	if len(w.topics) > maxTopics {
		r.fail(0, fmt.Sprintf("there are more topics than the limit of %d", maxTopics))
	}
	switch {
	case r.found || !named:
	case name == stdinName || len(bytes.TrimSpace(data)) == 0:
		// The topics that a failed command would have listed must not go unjudged.
		r.skip(0, "input with no Kafka settings", "check the command that wrote it")
	default:
		w.Notes = append(w.Notes, name+" holds no setting that decides durability")
	}
	return r.err
}

func isBinary(head []byte) bool {
	utf16 := bytes.HasPrefix(head, []byte{0xff, 0xfe}) || bytes.HasPrefix(head, []byte{0xfe, 0xff})
	return !utf16 && bytes.IndexByte(head, 0) >= 0
}
