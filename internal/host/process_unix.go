//go:build unix

package host

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// ProcessGroup keeps processes from outliving ackcheck, however it ends, and from its Ctrl-C.
// Its leader is a shell that waits on a pipe, and kills the group when that closes.
type ProcessGroup struct {
	leader   *exec.Cmd
	lifeline io.Closer
}

// NewProcessGroup starts a group.
func NewProcessGroup() (*ProcessGroup, error) {
	leader := exec.Command("/bin/sh", "-c", "trap '' TERM INT HUP; echo; read -r _; kill -9 0", "ackcheck-watchdog")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err1 := leader.StdinPipe()
	ready, err2 := leader.StdoutPipe()
	err := errors.Join(err1, err2)
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the watchdog that cleans up after a crash: %w", err)
	}
	g := &ProcessGroup{leader, lifeline}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Add has a command start in the group. If it has a context, the end of that sends SIGTERM to the whole group.
func (g *ProcessGroup) Add(cmd *exec.Cmd) {
	id := g.leader.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: id}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return syscall.Kill(-id, syscall.SIGTERM) }
	}
}

// Close kills whatever is left in the group.
func (g *ProcessGroup) Close() {
	_ = g.lifeline.Close()
	_ = g.leader.Wait() // It ends by its own signal.
}
