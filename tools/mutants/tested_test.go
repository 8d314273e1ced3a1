//go:build unix

package mutants

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPackagesTestsKillItsMutants(t *testing.T) {
	o := Options{Tree: filepath.Join("..", ".."), Jobs: 1, Progress: func(int, int) {}}
	code, err := load(t.Context(), o.Tree, "tools/mutants/testdata/sample")
	require.NoError(t, err)
	all := code.mutants()
	results, err := tryOnTests(t.Context(), code, all, o)
	require.NoError(t, err)
	var fates []string
	for _, r := range results {
		fates = append(fates, fmt.Sprintf("%s `%s`: %s", r.Operator, r.Text, r.Outcome.Kind))
	}
	require.Equal(t, []string{
		"negate `n > 1`: failed test",
		"> to >= `n > 1`: failed test",
		"drop `n /= 2`: hang",
		"drop `count++`: failed test",
		"drop -1 `len(list) - 1`: crash or assertion",
		"negate `a > b`: failed test",
		"> to >= `a > b`: survived",
		"drop `return a`: failed test",
		"drop +1 `n + 1`: survived",
	}, fates)

	killed, equivalent, untested := all[0], all[6], all[8]
	var printed strings.Builder
	newTestScore(all, results, map[string]string{killed.ID: "wrong", equivalent.ID: "right", "0123456789": "gone"}).Print(&printed)
	assert.Equal(t, fmt.Sprintf(`%s (never reached)

9 of 9 mutants
Killed: 7 of 9, 77.8%% (failed test 5, crash or assertion 1, hang 1)
Survived, and listed as harmless: 1
Survived, and not listed: 1
Listed as harmless, but no longer in the code: 0123456789
Listed as harmless, but caught: %s
`, untested, killed.ID), printed.String())

	for _, m := range all {
		assert.Equal(t, m.ID != untested.ID, Selection{Earlier: printed.String()}.excludes(m), m)
	}
	assert.False(t, Selection{File: "sample.go"}.excludes(killed))
	assert.True(t, Selection{File: "other.go"}.excludes(killed))
}

func TestEachPackageHasItsOwnHarmlessMutants(t *testing.T) {
	studied, counted := idsIn(Studied, 1)[0], idsIn(Counted, 1)[0]
	content := fmt.Sprintf("%s only slower\n\n[checker]\n%s the same\n", studied, counted)
	for dir, want := range map[string]map[string]string{
		modelDir:         {studied: "only slower"},
		"checker":        {counted: "the same"},
		"internal/judge": {},
	} {
		got, err := parseHarmless(content, dir)
		require.NoError(t, err)
		assert.Equal(t, want, got, dir)
	}
}
