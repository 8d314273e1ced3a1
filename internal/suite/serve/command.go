package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/internal/host"
)

const (
	// maxLine is past any line about one record, of which a broker takes 1 MiB.
	maxLine = 8 << 20
	// termination is how long a command has between SIGTERM and SIGKILL.
	termination = 5 * time.Second
)

// Command returns a program that runs a command, with no shell. Its arguments may name the cluster as
// {BOOTSTRAP_SERVERS} and {TOPIC}. All that it prints goes to output, which must be safe
// for concurrent use, except its lines about records.
func Command(args []string, input io.Reader, output io.Writer) (Program, error) {
	if _, err := exec.LookPath(args[0]); err != nil {
		return nil, err
	}
	return func(ctx context.Context, stage *Stage) error {
		servers := strings.Join(stage.Addresses, ",")
		filled := strings.NewReplacer("{BOOTSTRAP_SERVERS}", servers, "{TOPIC}", stage.Topic)
		cmd := exec.CommandContext(ctx, args[0])
		for _, arg := range args[1:] {
			cmd.Args = append(cmd.Args, filled.Replace(arg))
		}
		stdout, stderr := &listener{stage: stage, rest: output}, &listener{stage: stage, rest: output}
		cmd.Env = append(os.Environ(), "BOOTSTRAP_SERVERS="+servers, "TOPIC="+stage.Topic)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = input, stdout, stderr, termination
		group, err := host.NewProcessGroup()
		if err != nil {
			return err
		}
		group.Add(cmd)
		err = cmd.Run()
		group.Close()
		stdout.flush()
		stderr.flush()
		switch {
		case errors.Is(err, exec.ErrWaitDelay):
			return errors.New("the command ended, and left a process running, which was killed")
		case ctx.Err() != nil: // However it took being stopped.
			return ctx.Err()
		case err == nil:
			return nil
		default:
			return fmt.Errorf("the command failed: %w", err)
		}
	}, nil
}

// listener splits a command's output into lines.
type listener struct {
	stage *Stage
	rest  io.Writer
	line  []byte
}

func (l *listener) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if l.line = append(l.line, part...); part[len(part)-1] == '\n' || len(l.line) > maxLine {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *listener) flush() {
	if !l.stage.Hear(l.line) {
		_, _ = l.rest.Write(l.line) // A closed terminal must not end the run.
	}
	l.line = l.line[:0]
}
