package mylog

import (
	"testing"

	"github.com/ackcheck/ackcheck/acktest"
	"github.com/ackcheck/ackcheck/scenario"
)

func TestLosesNothing(t *testing.T) {
	for _, faults := range scenario.FaultClasses() {
		t.Run(string(faults), func(t *testing.T) {
			acktest.Check(t, System, acktest.Options{Faults: faults})
		})
	}
}
