package host_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/host"
)

func TestWalkerGivesEachFileOnce(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"a.txt", "c.yaml", "private/d.yaml"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, nil, 0o644))
	}
	for link, target := range map[string]string{"b.yaml": "a.txt", "e.yaml": filepath.Join(dir, "c.yaml"), "gone": "nowhere", "loop": "."} {
		require.NoError(t, os.Symlink(target, link))
	}
	w := host.Walker{
		Skip:   func(_, _ string, entry fs.DirEntry) bool { return entry.Name() == "private" },
		Wanted: func(path string, _ fs.FileInfo) bool { return filepath.Ext(path) == ".yaml" },
	}
	opens := map[string]bool{}
	for _, root := range []string{".", dir} {
		for path, err := range w.Files(root) {
			opens[path] = err == nil
		}
	}
	assert.Equal(t, map[string]bool{"b.yaml": true, "c.yaml": true, "gone": false}, opens)
	assert.True(t, w.Seen("e.yaml"))
	assert.False(t, w.Seen("private/d.yaml"))
}
