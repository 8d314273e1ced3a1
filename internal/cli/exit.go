// Package cli is the ackcheck command: flags, wiring and terminal output.
package cli

import (
	"errors"
	"syscall"
)

// A command returns nil when it passed, one of these once it has printed a
// verdict that did not, and any other error for bad usage or input.
var (
	errFailed       = errors.New("failed")
	errInconclusive = errors.New("inconclusive")
)

// statusBrokenPipe is what a shell reports for a process that SIGPIPE ended.
const statusBrokenPipe = 141

// onlyBrokenPipe reports whether nothing went wrong but that the reader left.
func onlyBrokenPipe(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		all := joined.Unwrap()
		return len(all) == 1 && onlyBrokenPipe(all[0])
	}
	return errors.Is(err, syscall.EPIPE)
}

func exitStatus(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return 1
	case errors.Is(err, errInconclusive):
		return 3
	default:
		return 2
	}
}
