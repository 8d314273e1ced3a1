package mutants

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
)

const small = `package model

type rules int

func (r rules) has() bool { return r != 0 }

func mark() {}

func step(a, b int, on rules) int {
	if a < b && on.has() || a == 7 {
		return min(a+1, b)
	}
	if a > 9 {
		mark()
	}
	if !on.has() {
		b--
	}
	return b - (2 - 1)
}
`

func parsed(t *testing.T, text string) *source {
	t.Helper()
	s, err := parse(modelDir, map[string][]byte{"small.go": []byte(text)}, nil)
	require.NoError(t, err)
	return s
}

func ids(all []Mutant) []string {
	var list []string
	for _, m := range all {
		list = append(list, m.ID)
	}
	return list
}

func TestOperatorsLeaveOutMarksBugSwitchesAndConstants(t *testing.T) {
	var changes []string
	for _, m := range parsed(t, small).mutants() {
		changes = append(changes, m.Operator+": "+m.Text)
	}
	assert.Equal(t, []string{
		"negate: a < b && on.has() || a == 7",
		"drop disjunct: a < b && on.has()",
		"drop conjunct: a < b",
		"< to <=: a < b",
		"drop disjunct: a == 7",
		"drop: return min(a+1, b)",
		"min to max: min(a+1, b)",
		"drop +1: a + 1",
		"drop: b--",
	}, changes)
}

func TestSwitchesNest(t *testing.T) {
	s := parsed(t, small)
	rewritten := string(s.rewrite(s.mutants())["small.go"])
	assert.Contains(t, rewritten, "if (toggle.On(1) != ((!toggle.On(2) && ((toggle.On(3) || (toggle.Less(4, a , b))) && on.has())) || (!toggle.On(5) && (a == 7)))) {")
	assert.Contains(t, rewritten, "if !toggle.On(6) { return toggle.Min(7, toggle.PlusOne(8, a,1), b) }")
	assert.Equal(t, strings.Count(small, "\n"), strings.Count(rewritten, "\n"))
}

func TestIDsSurviveUnrelatedEdits(t *testing.T) {
	before := ids(parsed(t, small).mutants())
	edited := strings.NewReplacer("|| a", "|| // why\n a", "if a > 9 {", "a *= 2\nif a > 9 {", "func mark", "\n\nfunc mark").Replace(small)
	after := ids(parsed(t, edited).mutants())
	assert.Subset(t, after, before)
	assert.Len(t, after, len(before)+1)

	renamed := ids(parsed(t, strings.Replace(small, "step", "walk", 1)).mutants())
	assert.NotContains(t, renamed, before[0])

	twins := ids(parsed(t, "package model\nfunc f(a int) { a++; a++ }").mutants())
	require.Len(t, twins, 2)
	assert.NotEqual(t, twins[0], twins[1])
}

func TestEveryMutantTypeChecks(t *testing.T) {
	root := filepath.Join("..", "..")
	for _, dir := range append(slices.Collect(maps.Values(testedPackages)), modelDir) {
		code, err := load(t.Context(), root, dir)
		require.NoError(t, err)
		all := code.mutants()
		require.Greater(t, len(all), 240, dir)
		maps.Copy(code.texts, code.rewrite(all))
		exports, err := exportData(t.Context(), root, "./"+dir, togglePath)
		require.NoError(t, err)
		_, err = parse(dir, code.texts, exports)
		assert.NoError(t, err, dir)
	}
}

func idsIn(half Half, n int) []string {
	var list []string
	for i := 0; len(list) < n; i++ {
		if id := fmt.Sprintf("%010x", i); halfOf(id) == half {
			list = append(list, id)
		}
	}
	return list
}

func scoreOf(kinds map[string]outcome.Kind, harmless map[string]string) *Score {
	var all []Mutant
	var results []Result
	for id, kind := range kinds {
		all = append(all, Mutant{ID: id})
		results = append(results, Result{Mutant: Mutant{ID: id}, Outcome: outcome.Outcome{Kind: kind}})
	}
	return newScore(all, results, harmless)
}

func TestTheCountedHalfIsComparedButNeverShown(t *testing.T) {
	counted, studied := idsIn(Counted, 2), idsIn(Studied, 1)
	old := scoreOf(map[string]outcome.Kind{counted[0]: outcome.Survived, counted[1]: outcome.Hang, studied[0]: outcome.Survived}, nil)
	encoded, err := json.Marshal(old)
	require.NoError(t, err)
	var printed strings.Builder
	old.Print(&printed)
	for _, output := range []string{string(encoded), printed.String()} {
		assert.Contains(t, output, studied[0])
		assert.NotContains(t, output, counted[0])
		assert.NotContains(t, output, counted[1])
	}

	var read Score
	require.NoError(t, json.Unmarshal(encoded, &read))
	current := scoreOf(map[string]outcome.Kind{counted[0]: outcome.LostRecord}, nil)
	current.CompareWith(&read)
	assert.Equal(t, "1 of 1, 100.0% (lost record 1)", current.Shared[Counted].This.String())
	assert.Equal(t, "0 of 1, 0.0%", current.Shared[Counted].Other.String())
}

func TestHarmlessList(t *testing.T) {
	id := idsIn(Studied, 4)
	harmless, err := parseHarmless(fmt.Sprintf("# a comment\n%s only slower\n%s wrongly listed\n%s gone\n", id[0], id[1], id[3]), modelDir)
	require.NoError(t, err)
	s := scoreOf(map[string]outcome.Kind{id[0]: outcome.Survived, id[1]: outcome.Crash, id[2]: outcome.Survived}, harmless)
	assert.Equal(t, "1 of 3, 33.3%", s.Studied.share())
	assert.Equal(t, "1 of 2, 50.0%", s.Harmful.share())
	assert.Equal(t, []string{id[1]}, s.Refuted)
	assert.Equal(t, []string{id[3]}, s.Stale)

	for content, want := range map[string]string{
		id[0]:                         "needs a reason",
		idsIn(Counted, 1)[0] + " why": "not in the studied half",
		id[0] + " a\n" + id[0] + " b": "listed twice",
	} {
		_, err := parseHarmless(content, modelDir)
		assert.ErrorContains(t, err, want)
	}
}
