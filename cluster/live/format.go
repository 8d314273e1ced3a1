package live

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ackcheck/ackcheck/cluster/live/internal/jvm"
	"github.com/ackcheck/ackcheck/cluster/live/internal/metalog"
)

const identityFile = "meta.properties"

// newUUID returns an id in Kafka's form.
func newUUID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	id[0] &= 0x7f           // so that it cannot start with a dash and pass for a flag
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// writeIdentity gives a log directory a new directory id. That is all the
// formatting a broker needs, and it spares a JVM for each.
func writeIdentity(dir, clusterID string, id nodeID) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	identity := fmt.Appendf(nil, "version=1\ncluster.id=%s\nnode.id=%d\ndirectory.id=%s\n", clusterID, id, newUUID())
	return os.WriteFile(filepath.Join(dir, identityFile), identity, 0o600)
}

// formatController gives the controller its bootstrap metadata. Kafka's own
// tool makes it for the first cluster, and later ones get a copy.
func (b *Backend) formatController(ctx context.Context, w *jvm.Workspace, controller *node, elr bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	files, ok := b.formatted[elr]
	if !ok {
		err := runStorageTool(ctx, w, controller.configFile, elr)
		if err == nil {
			files, err = readTree(controller.dir)
		}
		if err != nil {
			return err
		}
		b.formatted[elr] = files
	}
	for name, data := range files {
		path := filepath.Join(controller.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func runStorageTool(ctx context.Context, w *jvm.Workspace, configFile string, elr bool) error {
	feature := metalog.ELRFeature + "=0"
	if elr {
		feature = metalog.ELRFeature + "=1"
	}
	var output bytes.Buffer
	tool, err := w.Start(&output, "kafka.tools.StorageTool", "format", "--config", configFile, "--cluster-id", newUUID(), "--feature", feature)
	if err != nil {
		return err
	}
	select {
	case <-tool.Exited():
	case <-ctx.Done():
		if err := tool.Kill(); err != nil {
			return err
		}
		return context.Cause(ctx)
	}
	if tool.Status() != 0 {
		return fmt.Errorf("formatting the controller failed; check the settings, and that libs holds one whole Kafka release:\n%s", excerpt(output.Bytes()))
	}
	return nil
}

func readTree(dir string) (map[string][]byte, error) {
	files, tree := map[string][]byte{}, os.DirFS(dir)
	return files, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name], err = fs.ReadFile(tree, name)
		}
		return err
	})
}
