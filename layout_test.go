package ackcheck_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/ackcheck/ackcheck"

// The import rules are the table in docs/architecture.md: a package depends only on the rows above its own.
var tableRow = regexp.MustCompile("(?m)^\\|[^|]*\\| `([^`]+)` \\|")

// blindTo narrows that, where a package must work without knowing of one above it.
var blindTo = map[string]string{
	"checker":         "scenario",    // It judges a history alone.
	"internal/play":   "cluster/sim", // These serve every back end alike.
	"internal/judge":  "cluster/sim",
	"internal/search": "cluster/sim",
}

// heavy are the libraries that only those who talk to real brokers, and the command, may bring in.
var heavy = regexp.MustCompile("franz-go|cobra|lipgloss|etcd")

func TestImportRules(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	require.NoError(t, err)
	var rows []string
	for _, row := range tableRow.FindAllStringSubmatch(string(page), -1) {
		rows = append(rows, row[1])
		assert.DirExists(t, row[1])
	}
	rowOf := func(name string) int { // A package that has no row shares that of the one it lies in.
		for !slices.Contains(rows, name) && strings.Contains(name, "/") {
			name = path.Dir(name)
		}
		return slices.Index(rows, name)
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(strings.NewReplacer(module+"/", "./", module, "./").Replace(string(out))) {
		deps := strings.Fields(line)
		name := path.Clean(deps[0])
		require.GreaterOrEqual(t, rowOf(name), 0, "%s needs a row", name)
		talksToBrokers := strings.Contains(line, "./internal/broker/") || strings.HasPrefix(name, "tools/")
		for _, dep := range deps[1:] {
			if own, ok := strings.CutPrefix(dep, "./"); ok {
				assert.True(t, rowOf(path.Clean(own)) <= rowOf(name) && path.Clean(own) != blindTo[name], "%s depends on %s", name, dep)
			}
			assert.True(t, talksToBrokers || !heavy.MatchString(dep), "%s depends on %s", name, dep)
		}
	}
}

// TestSimulatedCodeIsDeterministic bans what would make a seed mean different things on different days.
func TestSimulatedCodeIsDeterministic(t *testing.T) {
	for _, dir := range []string{"cluster/sim", "model", "nemesis", "workloads", "internal/promise", "internal/play", "internal/search/shrink", "internal/rng", "internal/cluster/topology"} {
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
