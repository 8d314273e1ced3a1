package mutants

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// readHarmless returns the tree's own list, since a reason holds only for the code that it was written for.
func readHarmless(tree, dir string) (map[string]string, error) {
	content, err := os.ReadFile(filepath.Join(tree, "tools", "mutants", "harmless.txt"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseHarmless(string(content), dir)
}

// parseHarmless returns the reason for each id under the heading [dir]. The model's come first, and need none.
func parseHarmless(content, dir string) (map[string]string, error) {
	reasons := map[string]string{}
	section := modelDir
	for i, line := range strings.Split(content, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		switch id := words[0]; {
		case strings.HasPrefix(id, "["):
			section = strings.Trim(id, "[]")
		case section != dir:
		case len(words) == 1:
			return nil, fmt.Errorf("harmless.txt:%d: %s needs a reason", i+1, id)
		case dir == modelDir && halfOf(id) != Studied:
			return nil, fmt.Errorf("harmless.txt:%d: %s is not in the studied half", i+1, id)
		case reasons[id] != "":
			return nil, fmt.Errorf("harmless.txt:%d: %s is listed twice", i+1, id)
		default:
			reasons[id] = strings.Join(words[1:], " ")
		}
	}
	return reasons, nil
}

// staleIDs lists the harmless ids that no mutant has.
func staleIDs(harmless map[string]string, all []Mutant) []string {
	left := maps.Clone(harmless)
	for _, m := range all {
		delete(left, m.ID)
	}
	return slices.Sorted(maps.Keys(left))
}
