package ackcheck_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/ackcheck/ackcheck"

// mayImport gives each package the others that it may import, besides their own imports
// and the leaves. A package under another's internal folder counts as that one.
var mayImport = map[string]string{
	"history":               "",
	"scenario":              "history",
	"checker":               "history",
	"cluster":               "scenario internal/broker/relay",
	"cluster/wire":          "model internal/broker/wiretap",
	"cluster/wire/wiretest": "cluster/wire internal/suite/serve internal/suite cluster/internal/virtual",
	"cluster/sim":           "internal/cluster/hazard internal/cluster/topology",
	"cluster/program":       "cluster/sim",
	"cluster/bubble":        "cluster/sim cluster/internal/virtual",
	"cluster/live":          "internal/cluster/topology internal/broker/client",
	"cluster/remote":        "internal/broker/client",
	"model":                 "cluster/sim",
	"results":               "scenario checker",
	"workloads":             "scenario",
	"nemesis":               "internal/draw",
	".":                     "internal/search",
	"acktest":               "internal/suite model cluster/bubble",
	"internal/suite":        ". cluster/sim internal/suite",
	"cmd/ackcheck":          "internal/cli",

	"internal/cluster/hazard":    "cluster",
	"internal/cluster/topology":  "cluster",
	"internal/broker/client":     "cluster internal/broker/wiretap",
	"internal/broker/relay":      "history",
	"internal/broker/wiretap":    "scenario internal/broker/relay internal/broker/segment",
	"internal/suite/serve":       "internal/search internal/broker/wiretap",
	"internal/suite":             "scenario",
	"cluster/internal/virtual":   "",
	"internal/broker/segment":    "history",
	"internal/draw":              "internal/cluster/hazard internal/cluster/topology",
	"internal/play":              "internal/cluster/hazard internal/cluster/topology workloads results",
	"internal/judge":             "internal/play",
	"internal/judge":             "internal/play",
	"internal/story":             "internal/judge",
	"internal/search/shrink":     "internal/draw results",
	"internal/search":            "nemesis internal/judge internal/story internal/search/shrink",
	"internal/suite/bughunt":     ". model",
	"internal/suite/conformance": ".",
	"internal/audit":             "internal/judge internal/audit/input",
	"internal/audit/input":       "scenario",
	"internal/cli/outdir":        "results",
	"tools/witness":              "cluster results",
	"tools/schema":               "",
	"tools/histgen":              "history",
	"internal/cli":               "internal/suite cluster/program cluster/wire internal/suite/serve cluster/live cluster/remote internal/audit internal/suite/bughunt internal/suite/conformance internal/cli/outdir",

	"internal/broker/segment/segmenttest": "internal/broker/segment",
	"tools/histgen/write":                 "tools/histgen",

	"tools/mutants":          "tools/mutants/outcome tools/mutants/toggle",
	"tools/mutants/outcome":  "",
	"tools/mutants/toggle":   "",
	"tools/mutants/score":    "tools/mutants results",
	"tools/mutants/trial":    ". model tools/mutants/watch tools/mutants/toggle",
	"tools/mutants/watch":    "tools/mutants/outcome",
	"tools/mutants/testmain": "tools/mutants/watch tools/mutants/toggle",
}

// leaves are the helpers that any package may import. They import only each other.
var leaves = strings.Fields(`atomicfile build decimal edn english htmlpage markup procgroup profile released rng standing textfile vocabulary walk yamltree`)

func isLeaf(name string) bool {
	rest, internal := strings.CutPrefix(name, "internal/")
	return internal && slices.Contains(leaves, rest)
}

func reaches(from, to string) bool {
	return from == to || slices.ContainsFunc(strings.Fields(mayImport[from]), func(next string) bool { return reaches(next, to) })
}

func TestImportRules(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	nameOf := func(path string) string {
		name, _, _ := strings.Cut(filepath.ToSlash(filepath.Clean("./"+strings.TrimPrefix(path, module))), "/internal/")
		return name
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		name := nameOf(paths[0])
		if !isLeaf(name) {
			assert.Contains(t, mayImport, name, "every package needs a rule")
		}
		for _, dep := range paths[1:] {
			if strings.HasPrefix(dep, module) {
				assert.True(t, isLeaf(nameOf(dep)) || reaches(name, nameOf(dep)), "%s depends on %s", name, dep)
			}
			if !reaches(name, "internal/broker/segment") {
				assert.NotRegexp(t, "franz-go|cobra|lipgloss|etcd", dep, "%s depends on it", name)
			}
		}
	}
}

// TestSimulatedCodeIsDeterministic bans what would make a seed mean different things on different days.
func TestSimulatedCodeIsDeterministic(t *testing.T) {
	for _, dir := range []string{"cluster/sim", "model", "nemesis", "workloads", "internal/draw", "internal/play", "internal/search/shrink", "internal/rng", "internal/cluster/topology"} {
		files, err := filepath.Glob(dir + "/*.go")
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, name := range slices.DeleteFunc(files, func(f string) bool { return strings.HasSuffix(f, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
			require.NoError(t, err)
			ast.Inspect(file, func(node ast.Node) bool {
				switch n := node.(type) {
				case *ast.GoStmt, *ast.SelectStmt:
					t.Errorf("%s has a go or select statement", name)
				case *ast.ImportSpec:
					assert.NotRegexp(t, `/rand|maphash|"maps"`, n.Path.Value, name)
				case *ast.SelectorExpr:
					if x, ok := n.X.(*ast.Ident); ok && x.Name == "time" {
						assert.NotRegexp(t, "^(Now|Since|Until|Sleep|After|Tick|New)", n.Sel.Name, name)
					}
				case *ast.Ident:
					assert.NotRegexp(t, "^float(32|64)$", n.Name, name)
				}
				return true
			})
		}
	}
}
