package host

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
)

const module = "github.com/ackcheck/ackcheck"

// BuildID is the same for two programs only if they hold the same ackcheck. It names
// the source where Go stamped it, so that it holds across architectures.
func BuildID() string { return buildID() }

var buildID = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if source := stamped(info); source != "" {
			return source
		}
	}
	sum, err := hashExecutable()
	if err != nil {
		return "unknown " + rand.Text() // It cannot be shown to match any other.
	}
	return fmt.Sprintf("executable %x", sum[:16])
})

// stamped returns "" if the stamp does not pin ackcheck's source.
func stamped(info *debug.BuildInfo) string {
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path != module {
			continue
		}
		if m.Replace != nil {
			m = m.Replace
		}
		if m.Sum != "" {
			return m.Version + " " + m.Sum
		}
	}
	// Another module's revision says nothing of a copy of ackcheck outside its tree.
	if info.Main.Path != module || !slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "false"}) {
		return ""
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return "revision " + setting.Value
		}
	}
	return ""
}

func hashExecutable() ([]byte, error) {
	// Linux keeps the running program here even after a rebuild has replaced its file.
	f, err := os.Open("/proc/self/exe")
	if err != nil {
		var path string
		if path, err = os.Executable(); err == nil {
			f, err = os.Open(path)
		}
	}
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It was only read.
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hash.Sum(nil), err
}
