//go:build !unix

package procgroup

import "os/exec"

// Group does nothing here, so only a command itself can be ended, and not what that has started.
type Group struct{}

// New returns a group.
func New() (*Group, error) { return &Group{}, nil }

// Add does nothing.
func (*Group) Add(*exec.Cmd) {}

// Close does nothing.
func (*Group) Close() {}
