// Package cli is the ackcheck command: flags, wiring and terminal output.
package cli

import "errors"

// A command returns nil when it passed, one of these once it has printed a
// verdict that did not, and any other error for bad usage or input.
var (
	errFailed       = errors.New("failed")
	errInconclusive = errors.New("inconclusive")
)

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
