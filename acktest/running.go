package acktest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/internal/suite"
	"github.com/ackcheck/ackcheck/scenario"
)

// running is a back end that keeps the scenario in play in a file. Nobody can recover
// from a panic on a goroutine that a library started, so the file is all that is left then.
type running struct {
	cluster.Backend
	dir string
}

func (r running) path() string { return filepath.Join(r.dir, "running.yaml") }

func (r running) Open(ctx context.Context, setup cluster.Setup) (cluster.Cluster, error) {
	// A test must run in a folder that cannot be written, too.
	if os.MkdirAll(r.dir, 0o755) == nil {
		_ = os.WriteFile(r.path(), setup.Scenario.Marshal(), 0o644)
	}
	return r.Backend.Open(ctx, setup)
}

// adopt saves the scenario that an earlier test binary died in, and says so.
func (r running) adopt() (note string, err error) {
	info, err := os.Stat(r.path())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err == nil && info.Size() == 0 { // It was interrupted as it wrote.
		return "", os.Remove(r.path())
	}
	s, err := scenario.Load(r.path())
	if err != nil {
		return "", err
	}
	path, err := suite.Save(r.dir, s)
	if err != nil {
		return "", err
	}
	return "the test binary last ended in the scenario that is now " + path + "; delete it if that was only an interrupt", os.Remove(r.path())
}

// tidy removes the file, and the folders that held nothing else.
func (r running) tidy() {
	for path := r.path(); path != "." && os.Remove(path) == nil; {
		path = filepath.Dir(path)
	}
}
