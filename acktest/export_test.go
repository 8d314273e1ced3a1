package acktest

import "testing"

// BeImpatient has the watchdog give up on a node at once, for one test.
func BeImpatient(t *testing.T) {
	was := hungLooks
	hungLooks = 3
	t.Cleanup(func() { hungLooks = was })
}
