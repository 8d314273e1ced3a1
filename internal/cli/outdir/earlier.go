package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// clear sets the earlier result aside, and refuses a folder where a stranger's file has a fixed name.
func (f *Folder) clear(inputs []string) error {
	earlier, err := f.earlier()
	if err != nil {
		return err
	}
	isInput := inputTest(inputs)
	// A result that is read again stays whole, as its files belong to the new one too.
	reread := len(f.kind.Fixed) > 0 && isInput(f.path(f.kind.Fixed[0]))
	var kept []entry
	for _, e := range earlier {
		if reread || isInput(f.path(e.Name)) {
			kept = append(kept, e)
		} else if err := f.setAside(e.Name); err != nil {
			return err
		}
	}
	for _, name := range f.kind.Fixed {
		info, err := os.Lstat(f.path(name))
		ours := slices.ContainsFunc(kept, func(e entry) bool { return e.Name == name })
		// A shell makes an empty file for output that is redirected there.
		if err == nil && !ours && (info.Size() > 0 || info.IsDir()) {
			return fmt.Errorf("%s is not as ackcheck wrote it, and would be written over; move it, or choose another folder", f.path(name))
		}
	}
	return f.writeLedger(kept)
}

// earlier lists what an earlier run left, with its verdict first so that it is the first to go.
func (f *Folder) earlier() ([]entry, error) {
	ledger, err := f.readLedger()
	if err != nil {
		return nil, err
	}
	recorded := map[string]bool{}
	for e := range ledger {
		recorded[e.Name] = true
	}
	described := f.described(len(ledger) == 0)
	children, err := os.ReadDir(f.dir)
	var fixed, rest []entry
	for _, child := range children {
		name := child.Name()
		if name == Private || !recorded[name] && !described[name] {
			continue
		}
		switch e := (entry{Name: name, Sum: sumOfFile(f.path(name))}); {
		case e.Sum == sumOf(nil):
		case !ledger[e] && !described[name]:
			f.warn(f.path(name) + " has changed since ackcheck wrote it, and is left as it is")
		case slices.Contains(f.kind.Fixed, name):
			fixed = append(fixed, e)
		default:
			rest = append(rest, e)
		}
	}
	return append(fixed, rest...), err
}

// inputTest knows an input, or a folder that holds one, by any of its names.
func inputTest(inputs []string) func(path string) bool {
	var files []fs.FileInfo
	var targets []string
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil {
			files = append(files, info)
			targets = append(targets, resolve(input))
		}
	}
	return func(path string) bool {
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			prefix := resolve(path) + string(filepath.Separator)
			return slices.ContainsFunc(targets, func(target string) bool { return strings.HasPrefix(target, prefix) })
		}
		return err == nil && slices.ContainsFunc(files, func(input fs.FileInfo) bool { return os.SameFile(input, info) })
	}
}

// resolve is for a path that has just been seen to exist.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// setAside moves a file, as it may be someone's only copy of a loss.
func (f *Folder) setAside(name string) error {
	for n := 1; f.aside == ""; n++ {
		dir := filepath.Join(f.dir, Private, fmt.Sprint("earlier-", n))
		if err := os.Mkdir(dir, 0o755); err == nil {
			f.aside = dir
			f.warn("moving the earlier result to " + dir)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return os.Rename(f.path(name), filepath.Join(f.aside, name))
}
