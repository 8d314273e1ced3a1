//go:build unix && released

package main

import (
	"context"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// searchUnshrunk returns a cell for each template. The release always shrinks before it
// reports, so this counts the runs itself, and leaves the search blocked after the last.
func searchUnshrunk(templates []scenario.Scenario, o ackcheck.SearchOptions) ([]results.Cell, error) {
	cells := make([]results.Cell, len(templates))
	named := map[string]*results.Cell{}
	for i := range templates {
		cells[i] = results.NewCell(&templates[i], nil)
		named[cellName(&templates[i])] = &cells[i]
	}
	each := o.Each
	o.Each = func(run *results.Run) {
		each(run)
		cell := named[cellName(run.Scenario)]
		cell.Runs++
		switch {
		case run.Verdict == checker.Inconclusive:
			cell.RunsInconclusive++
		case run.BeyondClass:
			cell.RunsBeyondClass++
		}
	}
	ended := make(chan error)
	o.Progress = func(done, total int) {
		if done == total {
			ended <- nil
			select {}
		}
	}
	go func() {
		_, err := ackcheck.Search(context.Background(), model.Kafka(), templates, o)
		ended <- err
	}()
	return cells, <-ended
}
