package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/results"
)

// assumptions says in one line what was tested, and how hard.
func assumptions(r *results.Report) string {
	parts := []string{r.System}
	if len(r.Cells) == 0 || fromFile(&r.Cells[0]) {
		if len(r.Overrides) > 0 {
			return r.System + " · in place of the files' own settings: " + strings.Join(r.Overrides, " ")
		}
		return r.System
	}
	c := &r.Cells[0]
	parts = append(parts, fmt.Sprint("RF ", c.RF))
	if c.Brokers != c.RF {
		parts = append(parts, english.Count(c.Brokers, "broker"))
	}
	if c.Partitions > 1 {
		parts = append(parts, english.Count(c.Partitions, "partition"))
	}
	if r.Running {
		return strings.Join(append(append(parts, "ELR "+english.OnOff(c.ELR), "fsync "+english.OnOff(c.Fsync)), c.Settings...), " · ")
	}
	parts = append(append(parts, describeLayout(c)...), describeELR(r))
	parts = append(append(parts, "fsync "+english.OnOff(c.Fsync)), c.Settings...)
	if c.LogDirs > 1 {
		parts = append(parts, fmt.Sprint(c.LogDirs, " log directories"))
	}
	if c.Operations {
		parts = append(parts, "with operations")
	}
	if c.BugFixed {
		parts = append(parts, c.Bug+" fixed")
	} else if c.Bug != "" {
		parts = append(parts, "bug "+c.Bug)
	}
	if r.WithFlaws {
		parts = append(parts, "known flaws left in")
	}
	fewest := slices.MinFunc(r.Cells, func(a, b results.Cell) int { return a.Runs - b.Runs }).Runs
	switch {
	case r.Shard != nil:
		parts = append(parts, fmt.Sprintf("shard %d of %d", r.Shard.Index, r.Shard.Count))
	case r.Partial:
		parts = append(parts, "stopped early: at least "+english.Count(fewest, "run")+" a cell")
	case r.Exhaustive > 0:
		parts = append(parts, "every schedule of up to "+english.Count(r.Exhaustive, "step"))
	case r.StopAtLoss:
		parts = append(parts, "up to "+english.Count(r.Runs, "run")+" a cell")
	default:
		parts = append(parts, english.Count(r.Runs, "hostile run")+" a cell")
	}
	return strings.Join(parts, " · ")
}

// describeLayout lists what there is to say of the cell's zones and controllers.
func describeLayout(c *results.Cell) []string {
	var parts []string
	if c.Zones > 0 {
		parts = append(parts, english.Count(c.Zones, "zone"))
	}
	if c.ZoneLatencyMicros > 0 {
		parts[0] += fmt.Sprintf(", %s apart", zoneLatency(c))
	}
	switch {
	case c.Combined:
		parts = append(parts, english.Count(c.Controllers, "combined controller"))
	case c.Controllers > 0:
		parts = append(parts, english.Count(c.Controllers, "controller"))
	case c.Zones > 0:
		parts = append(parts, "controller in no zone (see --controllers)")
	}
	return parts
}

// describeELR says whether ELR is on, for each release if that differs.
func describeELR(r *results.Report) string {
	var on, off []string
	for _, release := range releasesOf(r) {
		if i := slices.IndexFunc(r.Cells, func(c results.Cell) bool { return c.Kafka == release }); r.Cells[i].ELR {
			on = append(on, release.String())
		} else {
			off = append(off, release.String())
		}
	}
	switch {
	case on == nil:
		return "ELR off"
	case off == nil:
		return fmt.Sprintf("ELR on (clusters from before %s: --elr=false)", kafka.Since(kafka.ELRByDefault))
	default:
		return "ELR on in " + english.List(on, "and") + " only"
	}
}
