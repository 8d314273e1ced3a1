package mylog

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTutorial follows docs/your-own-log.md in a new module, so that the page stays true.
func TestTutorial(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../docs/your-own-log.md"), -1)
	if len(blocks) < 3 {
		t.Fatal("the page should start with the log, its test and the fix")
	}
	flawed, test, fix := blocks[0][1], blocks[1][1], blocks[2][1]
	fixed := regexp.MustCompile(`(?s)func \(s \*server\) store\(.*?\n}\n`).ReplaceAllLiteralString(flawed, fix)
	if fixed != read("log.go") || test != read("log_test.go") {
		t.Fatal("the page and this example differ")
	}

	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(passes bool, want string) {
		t.Helper()
		cmd := exec.Command("go", "test", "-v", "-count=1", "-run", "/outage")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "ACKCHECK_RUNS=", "ACKCHECK_SEED=")
		if out, err := cmd.CombinedOutput(); (err == nil) != passes || !strings.Contains(string(out), want) {
			t.Fatalf("want passing to be %t, with %q; got %v:\n%s", passes, want, err, out)
		}
	}
	write("go.mod", strings.Replace(read("go.mod"), "../..", `"`+filepath.ToSlash(checkout)+`"`, 1))
	write("go.sum", read("go.sum"))
	write("log_test.go", test)
	write("log.go", flawed)
	expect(false, "LOST: ")
	expect(false, ".yaml fails")
	write("log.go", fixed)
	expect(true, "the promise held")
}
