package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Walk returns the wanted files below root in lexical order, each once however
// many links lead to it. It enters no folder called skip. What it cannot follow
// is named in the error, which comes with the files that it did find.
func Walk(root, skip string, wanted func(path string) bool) ([]string, error) {
	w := walker{skip: skip, wanted: wanted, seen: map[string]bool{}}
	err := w.visit(root)
	return w.files, err
}

type walker struct {
	skip   string
	wanted func(path string) bool
	seen   map[string]bool
	files  []string
}

func (w *walker) visit(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		if target, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is a link to %s, which does not exist", path, target)
		}
		return err
	}
	if !info.IsDir() && !w.wanted(path) {
		return nil
	}
	target, err := resolve(path)
	if err != nil || w.seen[target] {
		return err
	}
	w.seen[target] = true
	if !info.IsDir() {
		w.files = append(w.files, path)
		return nil
	}
	children, err := os.ReadDir(path)
	for _, child := range children {
		if child.Name() != w.skip {
			err = errors.Join(err, w.visit(filepath.Join(path, child.Name())))
		}
	}
	return err
}

// resolve gives one name to a file, whether the links to it are relative or absolute.
func resolve(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(target) {
		return target, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, target), err
}
