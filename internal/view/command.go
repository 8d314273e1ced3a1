package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/internal/kafka"
	"github.com/ackcheck/ackcheck/internal/page/markup"
	"github.com/ackcheck/ackcheck/results"
)

// command returns the command line that searches one cell again, or that tells the stories of its known flaws.
func command(r *results.Report, c *results.Cell, flaws bool) string {
	words := []string{"ackcheck run --acks", c.Acks.String(), "--min-isr", fmt.Sprint(c.MinISR), "--faults", string(c.Faults)}
	add := func(when bool, more ...string) {
		if when {
			words = append(words, more...)
		}
	}
	add(c.Unclean, "--unclean")
	add(c.RF != 3, "--rf", fmt.Sprint(c.RF))
	add(c.Brokers != c.RF || c.Operations, "--brokers", fmt.Sprint(c.Brokers))
	add(c.Partitions != 1, "--partitions", fmt.Sprint(c.Partitions))
	add(kafka.Of(c.Kafka) != kafka.Default, "--kafka-version", c.Kafka.String())
	add(c.ELR != kafka.Of(c.Kafka).Has(kafka.ELRByDefault), fmt.Sprint("--elr=", c.ELR))
	add(c.Zones > 0, "--zones", fmt.Sprint(c.Zones))
	add(c.ZoneLatencyMicros > 0, "--zone-latency", zoneLatency(c).String())
	add(c.Controllers > 0, "--controllers", fmt.Sprint(c.Controllers))
	add(c.Combined, "--combined")
	add(c.LogDirs > 0, "--log-dirs", fmt.Sprint(c.LogDirs))
	add(c.Operations, "--operations")
	add(c.BackupMillis > 0, "--backup", fmt.Sprint(time.Duration(c.BackupMillis)*time.Millisecond))
	add(c.Fsync, "--fsync")
	add(c.Lossy > 1, "--lossy", fmt.Sprint(c.Lossy))
	add(c.Bug != "", "--bug", markup.Shell(c.Bug))
	add(c.BugFixed, "--bug-fixed")
	for _, setting := range c.Settings {
		add(true, "--set", markup.Shell(setting))
	}
	add(r.WithFlaws, "--with-flaws")
	add(r.StrictReads, "--strict-reads")
	if flaws {
		return strings.Join(append(words, "--story"), " ")
	}
	add(r.Seed != results.DefaultSeed, "--seed", fmt.Sprint(r.Seed))
	add(r.Exhaustive > 0, "--exhaustive", fmt.Sprint(r.Exhaustive))
	add(r.Exhaustive == 0 && !r.Partial && (r.Command == "run" || c.Violations > 0), "--runs", fmt.Sprint(r.Runs))
	add(r.Partial && c.Counterexample != nil, "--runs", fmt.Sprint(max(c.Runs, (c.Counterexample.Block+1)*results.BlockRuns)))
	return strings.Join(words, " ")
}
