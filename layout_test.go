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

// TestImportRules holds each package of the design to the ones that it may depend on.
func TestImportRules(t *testing.T) {
	const contract = "history scenario cluster"
	const driver = contract + " cluster/sim model checker results"
	for name, allowed := range map[string]string{
		"history": "", "scenario": "history", "checker": "history", "cluster": "history scenario",
		"cluster/sim": contract, "cluster/live": contract, "internal/workloads": contract, "internal/nemesis": contract,
		"model": contract + " cluster/sim", "results": "history scenario checker",
		".": driver, "acktest": driver + " .",
	} {
		out, err := exec.Command("go", "list", "-deps", "./"+name).Output()
		require.NoError(t, err)
		for _, dep := range strings.Fields(string(out)) {
			if rest, ours := strings.CutPrefix(dep, module); ours && !strings.Contains(rest, "/internal/") {
				assert.Contains(t, strings.Fields(allowed+" "+name), filepath.ToSlash(filepath.Clean("./"+rest)), "%s depends on it", name)
			}
			if name != "cluster/live" {
				assert.NotRegexp(t, "franz-go|cobra|lipgloss|etcd", dep, "%s depends on it", name)
			}
		}
	}
}

// TestSimulatedCodeIsDeterministic bans what would make a seed mean different things on different days.
func TestSimulatedCodeIsDeterministic(t *testing.T) {
	for _, dir := range []string{"cluster/sim", "model", "internal/nemesis", "internal/workloads", "internal/rng"} {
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
