package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/judge"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/scenario"
)

const defaultMatrixRuns = 512

func newMatrix() *cobra.Command {
	var (
		settings settingsFlags
		search   searchFlags
		output   outputFlags
	)
	cmd := &cobra.Command{
		Use:   "matrix",
		Short: "Print which acks, min ISR and unclean-election settings lose records",
		Long: `Simulates every combination of acks, min.insync.replicas and unclean election under each
class of faults, and prints which ones lose acknowledged records. A setting that is given
narrows the table. It fails only if a record is lost where Kafka promises that none is.`,
		Example: `  ackcheck matrix
  ackcheck matrix --elr=false --acks all --out losses
  ackcheck matrix --kafka-version 3.9,4.4 --acks all
  ackcheck matrix --zones 3 --combined`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return spacedBool(args[0], fmt.Errorf("matrix takes only flags, and was given %q", args[0]))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := search.options(cmd)
			if err != nil {
				return err
			}
			templates, err := matrixTemplates(cmd, &settings)
			if err != nil {
				return err
			}
			warnOfSettings(cmd, templates)
			o.StopAtLoss = !cmd.Flags().Changed("runs") && o.Exhaustive == 0
			backend := model.Kafka()
			report, err := search.search(cmd, backend, templates, o)
			if err != nil {
				return err
			}
			report.Command = "matrix"
			policy := judge.Policy{FailOnFlaws: search.failOnFlaws}
			for i := 0; i < len(templates); i += len(settings.faults) {
				down, err := ackcheck.WritesWithDown(context.WithoutCancel(cmd.Context()), backend, templates[i].Settings)
				if err != nil {
					report.Partial, report.Interrupted = true, true
					return abandon(cmd, report, policy, &output, err)
				}
				for j := range settings.faults {
					report.Cells[i+j].WritesWithDown = &down
				}
			}
			return emit(cmd, report, policy, &output)
		},
	}
	settings.register(cmd, "", 0, []string{"process", "power", "disk", "outage"})
	search.register(cmd, defaultMatrixRuns)
	output.register(cmd, nil)
	return cmd
}

// matrixTemplates returns the table's cells, row by row.
func matrixTemplates(cmd *cobra.Command, f *settingsFlags) ([]scenario.Scenario, error) {
	if f.zones > 0 && !cmd.Flags().Changed("faults") {
		f.faults = slices.Insert(f.faults, slices.Index(f.faults, string(scenario.Outage)), string(scenario.Zone))
	}
	columns, err := f.templates(cmd)
	if err != nil {
		return nil, err
	}
	given, _ := f.given(cmd) // templates has reported any error.
	fixed := func(name string) bool {
		return slices.ContainsFunc(given, func(s scenario.Setting) bool { return s.Name == name })
	}
	base := columns[0].Settings
	acks, minISRs, uncleans := []history.Acks{base.Acks}, []int{base.MinISR}, []bool{base.Unclean}
	if !fixed("acks") && (!fixed("enable.idempotence") || !base.Idempotence) {
		acks = []history.Acks{history.AcksAll, history.AcksLeader, history.AcksNone}
	}
	for n := 2; !fixed("min.insync.replicas") && n <= f.rf; n++ {
		minISRs = append(minISRs, n)
	}
	if !fixed("unclean.leader.election.enable") {
		uncleans = []bool{false, true}
	}
	var templates []scenario.Scenario
	for _, a := range acks {
		for _, minISR := range minISRs {
			for _, unclean := range uncleans {
				for _, t := range columns {
					t.Settings.Acks, t.Settings.MinISR, t.Settings.Unclean = a, minISR, unclean
					templates = append(templates, t)
				}
			}
		}
	}
	return templates, nil
}
