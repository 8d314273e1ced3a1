package host

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// Walker lists files through symbolic links, each once however many links or
// roots lead to it.
type Walker struct {
	// Skip is asked about each entry of a folder, before any link is followed.
	Skip func(root, path string, entry fs.DirEntry) bool
	// Wanted is asked about each file in a folder, after any link is followed.
	Wanted func(path string, info fs.FileInfo) bool

	seen map[string]bool
}

// Files yields the files below root in lexical order, or root itself if it is a
// file. A path that cannot be followed comes with an error.
func (w *Walker) Files(root string) iter.Seq2[string, error] {
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	return func(yield func(string, error) bool) { w.visit(root, root, yield) }
}

// Seen reports whether some walk has come to the file.
func (w *Walker) Seen(path string) bool { return w.seen[realPath(path)] }

func (w *Walker) visit(root, path string, yield func(string, error) bool) (more bool) {
	info, err := os.Stat(path)
	if err != nil {
		return yield(path, err)
	}
	target := realPath(path)
	if w.seen[target] || path != root && !info.IsDir() && !w.Wanted(path, info) {
		return true
	}
	w.seen[target] = true
	if !info.IsDir() {
		return yield(path, nil)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return yield(path, err)
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if !w.Skip(root, child, entry) && !w.visit(root, child, yield) {
			return false
		}
	}
	return true
}

// realPath gives one name to a file, whether the links to it are relative or
// absolute. What has none, such as a shell's pipe, keeps its own.
func realPath(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	if filepath.IsAbs(target) {
		return target
	}
	here, _ := os.Getwd() // Without it, names stay relative.
	here, _ = filepath.EvalSymlinks(here)
	return filepath.Join(here, target)
}
