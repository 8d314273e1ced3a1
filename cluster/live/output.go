package live

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync/atomic"
)

// startedLine is logged once a node is fully up. Until then it skips the clean
// shutdown when it is told to stop.
const startedLine = "Kafka Server started"

const keptOutput = 64 << 10

// output receives what one JVM prints.
type output struct {
	// file, when set, keeps all of it.
	file    io.Writer
	failed  func(error)
	started atomic.Bool
	// recent may be read once the JVM has exited.
	recent []byte
}

func (o *output) Write(p []byte) (int, error) {
	from := max(0, len(o.recent)-len(startedLine))
	o.recent = append(o.recent, p...)
	if !o.started.Load() && bytes.Contains(o.recent[from:], []byte(startedLine)) {
		o.started.Store(true)
	}
	if len(o.recent) > 2*keptOutput {
		o.recent = bytes.Clone(o.recent[len(o.recent)-keptOutput:])
	}
	if o.file != nil {
		if _, err := o.file.Write(p); err != nil {
			o.file = nil
			o.failed(err)
		}
	}
	return len(p), nil
}

// routineLine matches stack frames, dumps of settings and low-level log lines.
var routineLine = regexp.MustCompile(`^(\s|$|\[[^]]*\] (INFO|WARN) )`)

// excerpt picks the lines of a JVM's output that say why it failed.
func excerpt(printed []byte) string {
	const most = 8
	all := strings.Split(strings.TrimSpace(string(printed)), "\n")
	var lines []string
	for _, line := range all {
		if !routineLine.MatchString(line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		lines = all
	}
	return "  " + strings.Join(lines[max(0, len(lines)-most):], "\n  ")
}
