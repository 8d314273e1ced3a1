//go:build unix

package hooks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/scenario"
)

func load(t *testing.T, text string) (*File, error) {
	path := filepath.Join(t.TempDir(), "hooks.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func TestShippedFiles(t *testing.T) {
	paths, err := filepath.Glob("../../../../deploy/hooks/*.yaml")
	require.NoError(t, err)
	require.Len(t, paths, 3)
	for _, path := range paths {
		f, err := Load(path)
		require.NoError(t, err)
		assert.True(t, f.Has(scenario.Kill) && f.Has(scenario.Stop) && !f.Has(scenario.Wipe), path)
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                   ":1: a file of hooks is one YAML document",
		"version: 1":         "there is no hook",
		"version: 2":         "must be 1",
		"timeout: 5":         "such as 90s",
		"kil: {}":            `:1: unknown key "kil"; did you mean "kill"?`,
		"kill: {do: [true]}": "needs both do and cure",
		"kill:\n  do: docker kill x\n  cure: [a]":  ":2: no shell reads a command",
		"kill: {do: [a, {id}], cure: [a]}":         "quote one that has braces",
		"kill: {do: [a, '{ID}'], cure: [a]}":       "{ID} is not {id}",
		"kill: {do: [a], undo: [a]}":               `:1: unknown key "undo"; did you mean "do"?`,
		"kill: {do: [a], cure: [a]}\nKill: {a: b}": `:2: "kill" is given twice`,
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestBrokersWordsStayText(t *testing.T) {
	f, err := load(t, "\ufeff"+strings.ReplaceAll(`kill:
  do: [sh, -c, 'printf "%s|%s" "$1" "${ACKCHECK_BROKER_RACK}" > seen', sh, "{host}:{port}/{id}"]
  cure: ["true"]
pause: {do: [echo, "{rack}"], cure: ["true"]}
stop: {do: [./absent], cure: ["true"]}
`, "\n", "\r\n"))
	require.NoError(t, err)
	b := Broker{ID: 0, Host: "kafka-0.example", Port: 9093, Rack: "a b; $(c)"}
	do, _, err := f.Commands(scenario.Kill, b)
	require.NoError(t, err)
	require.NoError(t, do.Run(strings.Clone))
	seen, err := os.ReadFile(filepath.Join(do.Dir, "seen"))
	require.NoError(t, err)
	assert.Equal(t, "kafka-0.example:9093/0|a b; $(c)", string(seen))
	for _, b.Rack = range []string{b.Rack, "--all", ""} {
		_, _, err = f.Commands(scenario.Pause, b)
		assert.ErrorContains(t, err, "not safe in a command")
	}
	_, _, err = f.Commands(scenario.Stop, b)
	assert.ErrorContains(t, err, "hooks.yaml:5:")
}
