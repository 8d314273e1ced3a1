package cli

import (
	"testing"

	"github.com/spf13/pflag"

	"github.com/ackcheck/ackcheck/tools/released"
)

func TestTheReleasedFlagsAreKept(t *testing.T) {
	var flags []string
	for _, cmd := range newRoot().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, cmd.Name()+" --"+f.Name) })
	}
	released.Keep(t, "testdata/flags.list", flags)
}
