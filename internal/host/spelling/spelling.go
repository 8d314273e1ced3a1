// Package spelling matches the words that people type with those that are known.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Fold spells a key or a keyword in lower case, with dashes.
func Fold(word string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "_", "-")
}

// Unknown reports a word that is not among the known ones, with the likeliest fix.
func Unknown[W ~string](what, word string, known []W) error {
	names := make([]string, len(known))
	for i, k := range known {
		names[i] = string(k)
	}
	if best := Nearest(Fold(word), names); best != "" {
		return fmt.Errorf("unknown %s %.60q; did you mean %q?", what, word, best)
	}
	return fmt.Errorf("unknown %s %.60q; use one of %s", what, word, strings.Join(names, ", "))
}

// Nearest returns the name that word is most likely a slip for, or "".
func Nearest(word string, names []string) string {
	best, least := "", min(len(word)/3+1, 3)+1
	for _, name := range names {
		if len(word) > len(name)+least { // It cannot be near, and may be huge.
			continue
		}
		if d := levenshtein.Distance(word, name, nil); d < least {
			best, least = name, d
		}
	}
	return best
}
