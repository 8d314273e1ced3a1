package cli

import (
	"context"
	"errors"
)

var errInterrupted = errors.New("interrupted")

// interruptible works on a goroutine of its own, so that an interrupt ends even a read that blocks.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		var none T
		return none, errInterrupted
	}
}
