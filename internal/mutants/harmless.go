package mutants

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// readHarmless returns the tree's own list, since a reason holds only for the model that it was written for.
func readHarmless(tree string) (map[string]string, error) {
	content, err := os.ReadFile(filepath.Join(tree, "internal", "mutants", "harmless.txt"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseHarmless(string(content))
}

// parseHarmless returns the reason for each id.
func parseHarmless(content string) (map[string]string, error) {
	reasons := map[string]string{}
	for i, line := range strings.Split(content, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		switch id := words[0]; {
		case len(words) == 1:
			return nil, fmt.Errorf("harmless.txt:%d: %s needs a reason", i+1, id)
		case halfOf(id) != Studied:
			return nil, fmt.Errorf("harmless.txt:%d: %s is not in the studied half", i+1, id)
		case reasons[id] != "":
			return nil, fmt.Errorf("harmless.txt:%d: %s is listed twice", i+1, id)
		default:
			reasons[id] = strings.Join(words[1:], " ")
		}
	}
	return reasons, nil
}
