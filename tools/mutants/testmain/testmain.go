//go:build unix

// Package testmain is the TestMain that an overlay gives a mutated package.
package testmain

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
	"github.com/ackcheck/ackcheck/tools/mutants/toggle"
	"github.com/ackcheck/ackcheck/tools/mutants/watch"
)

// Run runs the tests, and prints their outcome as JSON.
func Run(m *testing.M) {
	limit := flag.Duration("limit", time.Hour, "processor time for the tests")
	flag.Parse()
	w := watch.Start(os.Stdout, *limit, *limit)
	os.Stdout = os.Stderr // What the tests print must not mix with the outcome.
	if m.Run() != 0 {
		w.End(outcome.Outcome{Kind: outcome.FailedTest})
	}
	w.End(outcome.Outcome{Kind: outcome.Survived, Reached: toggle.Reached()})
}
