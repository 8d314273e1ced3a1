package mutants

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// buildTrial compiles the trial against a tree whose model has the given files, and writes only in scratch.
func buildTrial(ctx context.Context, tree, scratch string, model map[string][]byte) (program string, err error) {
	files := map[string][]byte{}
	for name, content := range model {
		files[filepath.Join(tree, "model", name)] = content
	}
	overlay, err := writeOverlay(scratch, files)
	if err != nil {
		return "", err
	}
	program = filepath.Join(scratch, "trial")
	_, err = goCommand(ctx, tree, "build", "-buildvcs=false", "-overlay", overlay, "-o", program, "./internal/mutants/trial")
	return program, err
}

func writeOverlay(scratch string, files map[string][]byte) (path string, err error) {
	overlay := struct{ Replace map[string]string }{Replace: map[string]string{}}
	for target, content := range files {
		copied := filepath.Join(scratch, fmt.Sprintf("%d.go", len(overlay.Replace)))
		if err := os.WriteFile(copied, content, 0o600); err != nil {
			return "", err
		}
		overlay.Replace[target] = copied
	}
	encoded, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	path = filepath.Join(scratch, "overlay.json")
	return path, os.WriteFile(path, encoded, 0o600)
}

var matrixRuns = regexp.MustCompile(`defaultMatrixRuns\s*=\s*(\d+)\n`)

// defaultRuns reads how many runs the tree's own `ackcheck matrix` gives a cell.
func defaultRuns(tree string) (int, error) {
	path := filepath.Join(tree, "internal", "cli", "matrix.go")
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	match := matrixRuns.FindSubmatch(content)
	if match == nil {
		return 0, fmt.Errorf("%s gives no number for defaultMatrixRuns; pass -runs", path)
	}
	return strconv.Atoi(string(match[1]))
}
