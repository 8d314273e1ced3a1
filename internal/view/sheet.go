package view

import (
	"strings"

	"github.com/ackcheck/ackcheck/results"
)

// sheet has a line for each cell. Scripts rely on the order of its columns, so a new one goes last.
func sheet(r *results.Report) [][]any {
	lines := make([][]any, 1+len(r.Cells))
	for _, f := range fields(&results.Cell{}) {
		lines[0] = append(lines[0], f.name)
	}
	for i := range r.Cells {
		for _, f := range fields(&r.Cells[i]) {
			lines[i+1] = append(lines[i+1], f.value)
		}
	}
	return lines
}

type field struct {
	name  string
	value any
}

func fields(c *results.Cell) []field {
	var fewestFaults, writesWithDown any = "", ""
	if c.Counterexample != nil {
		fewestFaults = c.Counterexample.Faults
	}
	if c.WritesWithDown != nil {
		writesWithDown = *c.WritesWithDown
	}
	return []field{
		{"version", results.Version}, {"name", c.Name},
		{"acks", c.Acks}, {"min_isr", c.MinISR}, {"unclean", c.Unclean}, {"rf", c.RF}, {"elr", c.ELR}, {"fsync", c.Fsync},
		{"faults", string(c.Faults)}, {"promised", c.Promised}, {"status", c.Status()}, {"result", c.Label()},
		{"runs", c.Runs}, {"runs_inconclusive", c.RunsInconclusive},
		{"runs_losing_acked", c.RunsLosingAcked}, {"runs_losing_committed", c.RunsLosingCommitted},
		{"runs_not_linearizable", c.RunsNotLinearizable}, {"violations", c.Violations},
		{"fewest_faults", fewestFaults}, {"writes_with_down", writesWithDown}, {"known_flaws", strings.Join(c.KnownFlaws, " ")},
		{"kafka", c.Kafka.String()}, {"zones", c.Zones}, {"controllers", c.Controllers}, {"combined", c.Combined}, {"zone_alone", zoneAlone(c)},
	}
}
