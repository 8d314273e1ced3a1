package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck/cluster/remote"
	"github.com/ackcheck/ackcheck/internal/page/markup"
)

const defaultJournal = "ackcheck-journal.json"

func newCure() *cobra.Command {
	return &cobra.Command{
		Use:   "cure [JOURNAL]",
		Short: "Undo what a killed run has left on a cluster",
		Long: `Runs the cures and removes the topics that are listed in the journal of run --on cluster,
by default ` + defaultJournal + `. What cannot be undone stays in the journal.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, defaultJournal)[0]
			say := func(line string) { fmt.Fprintln(cmd.OutOrStdout(), markup.Terminal(line)) }
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				say("there is no " + path + ", so nothing is known to be left")
				return nil
			}
			if err := remote.Cure(cmd.Context(), path, say); err != nil {
				return err
			}
			say("nothing is left to undo")
			return nil
		},
	}
}
