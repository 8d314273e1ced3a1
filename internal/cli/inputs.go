package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ackcheck/ackcheck/internal/cli/outdir"
	"github.com/ackcheck/ackcheck/internal/host"
)

func isReport(path string) bool { return filepath.Base(path) == reportFile }

func isScenario(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".yaml" || ext == ".yml"
}

// scenarioLike matches names such as x.yaml.txt and x.yml~.
var scenarioLike = regexp.MustCompile(`(?i)\.ya?ml\b`)

// filesOf returns the wanted files below a folder, or else the path itself.
func filesOf(path, what string, wanted func(string) bool) ([]string, error) {
	if path == "-" {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	walker := host.Walker{
		Skip:   func(_, _ string, entry fs.DirEntry) bool { return entry.Name() == outdir.Private },
		Wanted: func(path string, _ fs.FileInfo) bool { return wanted(path) },
	}
	var files []string
	for file, failed := range walker.Files(path) {
		if failed != nil {
			err = errors.Join(err, explainLink(file, failed))
		} else {
			files = append(files, file)
		}
	}
	if err == nil && files == nil {
		err = fmt.Errorf("%s: the folder holds no %s", path, what)
	}
	return files, err
}

func explainLink(path string, err error) error {
	if target, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is a link to %s, which does not exist", path, target)
	}
	return err
}

// inputFiles lists what a command is about to read.
func inputFiles(paths []string, wanted func(string) bool) []string {
	var all []string
	for _, path := range paths {
		files, _ := filesOf(path, "", wanted) // Reading them reports it.
		all = append(all, files...)
	}
	return all
}
