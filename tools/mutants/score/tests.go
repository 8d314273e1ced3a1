package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/ackcheck/ackcheck/tools/mutants"
)

// scoreTests scores the tests of the package that the first argument names.
func scoreTests(ctx context.Context, o mutants.Options, args []string) error {
	if err := refuseSearchFlags(); err != nil {
		return err
	}
	selection := mutants.Selection{Package: args[0]}
	set := flag.NewFlagSet("mutants "+args[0], flag.ExitOnError)
	set.IntVar(&o.Jobs, "jobs", o.Jobs, "mutants at once")
	set.StringVar(&selection.File, "file", "", "try only the mutants of the file with this `name`")
	set.Func("survivors", "try only the survivors in this `file`, which holds an earlier output", func(path string) error {
		content, err := os.ReadFile(path)
		if err == nil && len(content) == 0 {
			return errors.New("it is empty")
		}
		selection.Earlier = string(content)
		return err
	})
	_ = set.Parse(args[1:]) // It exits on an error.
	switch {
	case set.NArg() > 0:
		return fmt.Errorf("only flags follow the package, and %q is not one", set.Arg(0))
	case o.Jobs < 1:
		return errors.New("-jobs must be at least 1")
	}
	o.Progress = progressEvery(100)
	score, err := mutants.MeasureTests(ctx, selection, o)
	if err != nil {
		return err
	}
	score.Print(os.Stdout)
	if len(score.Survivors) > 0 {
		return errors.New("each survivor needs a test, or a reason in tools/mutants/harmless.txt")
	}
	return nil
}

func refuseSearchFlags() (err error) {
	flag.Visit(func(f *flag.Flag) {
		if f.Name != "tree" && f.Name != "jobs" {
			err = fmt.Errorf("-%s is for the search's score, so it cannot go with a package", f.Name)
		}
	})
	return err
}
