package results_test

import (
	"fmt"

	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// Finding no loss reads "no loss" only where Kafka promises it.
func ExampleCell_Label() {
	for _, faults := range []scenario.FaultClass{scenario.Process, scenario.Outage} {
		cell := results.NewCell(&scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: faults}, nil)
		cell.Add(&results.Counts{Runs: 512, FaultsFired: 3000, RecordsAcknowledged: 16000})
		fmt.Printf("%s: %s\n", faults, cell.Label())
	}
	// Output:
	// process: no loss
	// outage: not found
}
