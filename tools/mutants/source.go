package mutants

import (
	"context"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// source is a package, parsed and typed.
type source struct {
	// dir and the names of files are relative to the tree.
	dir   string
	fset  *token.FileSet
	files []*ast.File
	info  *types.Info
	texts map[string][]byte
	// importsAt is where each file's package clause ends.
	importsAt map[string]int
}

const modelDir = "model"

func load(ctx context.Context, tree, dir string) (*source, error) {
	names, err := goCommand(ctx, tree, "list", "-f", `{{join .GoFiles " "}}`, "./"+dir)
	if err != nil {
		return nil, err
	}
	texts := map[string][]byte{}
	for _, name := range strings.Fields(names) {
		if texts[dir+"/"+name], err = os.ReadFile(filepath.Join(tree, dir, name)); err != nil {
			return nil, err
		}
	}
	exports, err := exportData(ctx, tree, "./"+dir)
	if err != nil {
		return nil, err
	}
	return parse(dir, texts, exports)
}

// exportData finds the compiled types of packages and of all that they import.
func exportData(ctx context.Context, tree string, packages ...string) (importer.Lookup, error) {
	args := append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, packages...)
	listed, err := goCommand(ctx, tree, args...)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for line := range strings.Lines(listed) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }, nil
}

func parse(dir string, texts map[string][]byte, lookup importer.Lookup) (*source, error) {
	s := &source{dir: dir, fset: token.NewFileSet(), texts: texts, importsAt: map[string]int{}}
	s.info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{},
		Defs:  map[*ast.Ident]types.Object{},
		Uses:  map[*ast.Ident]types.Object{},
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		file, err := parser.ParseFile(s.fset, name, texts[name], parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, file)
		s.importsAt[name] = s.fset.Position(file.Name.End()).Offset
	}
	config := types.Config{Importer: importer.ForCompiler(s.fset, "gc", lookup)}
	_, err := config.Check(dir, s.fset, s.files, s.info)
	return s, err
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s in %s: %w\n%s", args[0], dir, err, &stderr)
	}
	return string(out), nil
}
