package host

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// WriteFile fills the file at path from fill, creating its folder if needed. No
// reader sees half of it, even after a crash: on any error, the old file stays.
func WriteFile(path string, fill func(io.Writer) error) error { return write(path, 0o644, fill) }

// WritePrivateFile is WriteFile for a file that only its owner may read.
func WritePrivateFile(path string, fill func(io.Writer) error) error { return write(path, 0o600, fill) }

func write(path string, mode os.FileMode, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".ackcheck-*")
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	err = errors.Join(fill(w), w.Flush(), f.Chmod(mode), f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
