package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host"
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
	// These hold other people's files, or a tool's own.
	skippedFolders = strings.Fields("node_modules vendor .git .hg .svn .terraform .terragrunt-cache .idea .vscode .gradle .m2 .venv .tox .cache .yarn .next")
	// Prose and logs quote settings that they do not apply.
	skippedExtensions = strings.Fields(".md .mdx .markdown .rst .adoc .asciidoc .html .svg .log .jsonl .lock")
)

// Read reads files, folders and, for the path "-", stdin. In a folder it passes
// over whatever matches one of the exclude patterns by its name or by its path.
// A file that cannot be read is an error if it is the only input, and is otherwise listed in Unread.
func Read(paths []string, stdin io.Reader, exclude []string) (*Inventory, error) {
	for _, pattern := range exclude {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("cannot exclude %q: %w", pattern, err)
		}
	}
	w := &walker{Inventory: &Inventory{apps: map[string]*application{}}, exclude: exclude,
		claims: claims{map[*yaml.Node]bool{}, map[Place]bool{}}, channels: map[string]bool{}, quorumOf: map[string][]clusterID{}, evaluated: map[string]bool{},
		configMaps: map[string]bool{}, plans: map[string][][]entry{}}
	if err := w.find(paths, stdin); err != nil {
		return nil, err
	}
	w.readAll()
	if len(w.topics) > maxTopics {
		return nil, fmt.Errorf("%s: there are more topics than the limit of %d", w.topics[maxTopics].at.File, maxTopics)
	}
	if len(w.faults) > 0 && len(w.files) == 1 && w.files[0].given {
		return nil, w.faults[0]
	}
	for _, f := range w.faults {
		w.Unread = append(w.Unread, Unread{At: f.at, Form: f.cause, Advice: "mend the file, or --exclude it"})
	}
	return w.Inventory, nil
}

type inputFile struct {
	path string
	// inside is the path from the folder that the user named.
	inside string
	// given says that the user named the file itself.
	given bool
	// stdin is nil for a file on disk.
	stdin io.Reader
}

// walker finds the files, and holds what one file's reader needs of the others.
type walker struct {
	*Inventory
	claims
	exclude []string
	disk    host.Walker
	files   []inputFile
	faults  []*fault
	// steps are run once every file has been read.
	steps []func()
	// evaluated holds the files that Terraform's reader has made full use of.
	evaluated          map[string]bool
	terraformVariables map[string]bool

	// channels holds SmallRye's that are set up in a file, or that code takes in itself.
	channels map[string]bool
	composes []*compose
	// pools lists the Strimzi clusters that have a node pool of brokers.
	pools []clusterID
	// quorumOf gives the clusters that each of Confluent's KRaftControllers serves.
	quorumOf map[string][]clusterID
	// configMaps holds the names of those that have a broker's settings.
	configMaps map[string]bool
	// plans holds the settings of each JulieOps plan of a name.
	plans map[string][][]entry
}

// find follows links, as a mounted ConfigMap is made of them.
func (w *walker) find(roots []string, stdin io.Reader) error {
	w.disk = host.Walker{
		Skip:   w.skipped,
		Wanted: func(_ string, info fs.FileInfo) bool { return info.Mode().IsRegular() }, // A socket or a pipe holds no settings.
	}
	for i, root := range roots {
		if root == "-" {
			if slices.Index(roots, root) == i {
				w.files = append(w.files, inputFile{path: stdinName, given: true, stdin: stdin})
			}
			continue
		}
		for path, err := range w.disk.Files(root) {
			switch {
			case path != root && errors.Is(err, fs.ErrNotExist): // Nor does a dangling link.
			case err != nil:
				return err
			case len(w.files) == maxFiles:
				return fmt.Errorf("%s: there are more files than the limit of %d; name narrower folders", root, maxFiles)
			default:
				inside, _ := filepath.Rel(root, path) // The path was made from the root.
				w.files = append(w.files, inputFile{path: path, inside: inside, given: path == root})
			}
		}
	}
	return nil
}

func (w *walker) skipped(root, path string, entry fs.DirEntry) bool {
	name := entry.Name()
	inside, _ := filepath.Rel(root, path) // The path was made from the root.
	return entry.IsDir() && slices.Contains(skippedFolders, name) ||
		!entry.IsDir() && slices.Contains(skippedExtensions, strings.ToLower(filepath.Ext(name))) ||
		w.excluded(name) || w.excluded(path) || w.excluded(inside)
}

func (w *walker) excluded(path string) bool {
	return slices.ContainsFunc(w.exclude, func(pattern string) bool {
		matched, _ := filepath.Match(filepath.Clean(pattern), path) // Read has checked the pattern.
		return matched
	})
}

func (w *walker) readAll() {
	w.readTerraform()
	var waiting []func()
	for _, f := range w.files {
		r := w.readerOf(f.path)
		empty := r.readFile(f)
		if r.waits {
			waiting = append(waiting, func() { r.close(f, empty) })
		} else {
			r.close(f, empty)
		}
	}
	for i := 0; i < len(w.steps); i++ { // A step may add another.
		w.steps[i]()
	}
	for _, finish := range waiting {
		finish()
	}
}
