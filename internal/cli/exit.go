// Package cli is the ackcheck command: flags, wiring and terminal output.
package cli

import (
	"errors"
	"syscall"

	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/results"
)

// A command returns nil when it passed, a verdictError once it has printed a
// verdict that did not, and any other error for bad usage or input.
type verdictError results.Status

func (v verdictError) Error() string { return string(v) }

const errInconclusive = verdictError(results.Inconclusive)

// exitWith returns what a command does that has printed its verdict.
func exitWith(status results.Status) error {
	if status == results.Passed {
		return nil
	}
	return verdictError(status)
}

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
	if err == nil {
		return 0
	}
	if verdict, ok := errors.AsType[verdictError](err); ok {
		return judge.ExitStatus(results.Status(verdict))
	}
	return 2
}
