//go:build unix && !released

package main

import (
	"context"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// searchUnshrunk returns a cell for each template.
func searchUnshrunk(templates []scenario.Scenario, o ackcheck.SearchOptions) ([]results.Cell, error) {
	ended, end := context.WithCancel(context.Background())
	end()
	o.Shrinking, o.StopAtLoss = ended, true
	report, err := ackcheck.Search(context.Background(), model.Kafka(), templates, o)
	if err != nil {
		return nil, err
	}
	return report.Cells, nil
}
