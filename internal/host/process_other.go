//go:build !unix

package host

import "os/exec"

// ProcessGroup does nothing here, so only a command itself can be ended, and not what that has started.
type ProcessGroup struct{}

// NewProcessGroup returns a group.
func NewProcessGroup() (*ProcessGroup, error) { return &ProcessGroup{}, nil }

// Add does nothing.
func (*ProcessGroup) Add(*exec.Cmd) {}

// Close does nothing.
func (*ProcessGroup) Close() {}
