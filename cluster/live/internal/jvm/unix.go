//go:build unix

package jvm

import (
	"os"
	"syscall"
)

var errPlatform error

var terminate, pause, resume os.Signal = syscall.SIGTERM, syscall.SIGSTOP, syscall.SIGCONT

// inGroup puts a process in the given group, or with 0 in a new one. Either way
// the terminal's Ctrl-C reaches ackcheck alone.
func inGroup(id int) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true, Pgid: id} }
