package mutants

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// builder compiles a tree with some of its files replaced, and writes only in scratch.
type builder struct {
	tree, scratch string
}

func withScratch(tree string, use func(builder) error) error {
	tree, err := filepath.Abs(tree)
	if err != nil {
		return err
	}
	// An overlay whose paths differ from those that go sees is silently ignored.
	if tree, err = filepath.EvalSymlinks(tree); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "ackcheck-mutants-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	return use(builder{tree: tree, scratch: scratch})
}

// trial compiles the search with a rewritten model.
func (b builder) trial(ctx context.Context, model map[string][]byte) (program, error) {
	return b.compile(ctx, model, "tools/mutants/trial", "build")
}

const testMain = `package %s

import (
	"testing"

	"github.com/ackcheck/ackcheck/tools/mutants/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }
`

// tests compiles a package's tests with the chosen mutants.
func (b builder) tests(ctx context.Context, code *source, chosen []Mutant) (program, error) {
	files := code.rewrite(chosen)
	files[code.dir+"/mutants_main_test.go"] = fmt.Appendf(nil, testMain, code.files[0].Name.Name)
	return b.compile(ctx, files, code.dir, "test", "-c", "-vet=off")
}

func (b builder) compile(ctx context.Context, files map[string][]byte, dir string, command ...string) (program, error) {
	overlay, err := b.writeOverlay(files)
	if err != nil {
		return program{}, err
	}
	p := program{path: filepath.Join(b.scratch, "program"), dir: filepath.Join(b.tree, dir)}
	_, err = goCommand(ctx, b.tree, append(command, "-buildvcs=false", "-overlay", overlay, "-o", p.path, "./"+dir)...)
	return p, err
}

func (b builder) writeOverlay(files map[string][]byte) (path string, err error) {
	overlay := struct{ Replace map[string]string }{Replace: map[string]string{}}
	for name, content := range files {
		copied := filepath.Join(b.scratch, fmt.Sprintf("%d.go", len(overlay.Replace)))
		if err := os.WriteFile(copied, content, 0o600); err != nil {
			return "", err
		}
		overlay.Replace[filepath.Join(b.tree, name)] = copied
	}
	encoded, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	path = filepath.Join(b.scratch, "overlay.json")
	return path, os.WriteFile(path, encoded, 0o600)
}
