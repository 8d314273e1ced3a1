// Package released holds a test to a list of what has been released.
package released

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Keep fails if a line of the file is missing from current, or if current has a
// line that the file lacks. ACKCHECK_RELEASE=1 adds new lines; nothing removes one.
func Keep(t *testing.T, file string, current []string) {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	listed := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\r' || r == '\n' })
	if os.Getenv("ACKCHECK_RELEASE") == "1" {
		listed = slices.Compact(slices.Sorted(slices.Values(append(listed, current...))))
		require.NoError(t, os.WriteFile(file, []byte(strings.Join(listed, "\n")+"\n"), 0o666))
	}
	assert.Empty(t, without(listed, current), "these were released, and must keep working")
	assert.Empty(t, without(current, listed), "these are new: if they are to be kept for good, run this test with ACKCHECK_RELEASE=1")
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
