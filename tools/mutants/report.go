package mutants

import (
	"fmt"
	"io"
	"strings"

	"github.com/ackcheck/ackcheck/tools/mutants/outcome"
)

// Print lists the studied survivors, and then the rates.
func (s *Score) Print(w io.Writer) {
	for _, r := range s.Results {
		if r.Outcome.Kind == outcome.Survived {
			fmt.Fprintf(w, "%s\n            %s\n", r.Mutant, r.fate())
		}
	}
	fmt.Fprintf(w, "\n%d of %d mutants, %d runs a cell, seed %d\n", s.Studied.Tried+s.Counted.Tried, s.Mutants, s.Runs, s.Seed)
	fmt.Fprintln(w, "Caught in the studied half:", s.Studied)
	fmt.Fprintln(w, "Caught in the counted half:", s.Counted)
	fmt.Fprintln(w, "Harmful mutants caught in the studied half:", s.Harmful.share())
	for _, half := range []Half{Studied, Counted} {
		if s.Shared != nil {
			fmt.Fprintf(w, "On the %s mutants that both scores tried:\n  this:  %s\n  other: %s\n", half, s.Shared[half].This, s.Shared[half].Other)
		}
	}
	printWronglyListed(w, s.Stale, s.Refuted)
}

func printWronglyListed(w io.Writer, stale, refuted []string) {
	if len(stale) > 0 {
		fmt.Fprintln(w, "Listed as harmless, but no longer in the code:", strings.Join(stale, " "))
	}
	if len(refuted) > 0 {
		fmt.Fprintln(w, "Listed as harmless, but caught:", strings.Join(refuted, " "))
	}
}

func (r Rate) share() string {
	if r.Tried == 0 {
		return "none tried"
	}
	return fmt.Sprintf("%d of %d, %.1f%%", r.Caught, r.Tried, 100*float64(r.Caught)/float64(r.Tried))
}

func (r Rate) String() string {
	var ways []string
	for _, kind := range outcome.Caught() {
		if n := r.By[kind]; n > 0 {
			ways = append(ways, fmt.Sprint(kind, " ", n))
		}
	}
	if len(ways) == 0 {
		return r.share()
	}
	return fmt.Sprintf("%s (%s)", r.share(), strings.Join(ways, ", "))
}

func (r Result) fate() string {
	switch {
	case r.Outcome.Kind != outcome.Survived:
		return "caught: " + describe(r.Outcome)
	case r.Harmless != "":
		return "harmless: " + r.Harmless
	case !r.Reached:
		return "survived: never reached"
	case !r.ChangedHistory:
		return "survived: reached, and changed no history"
	default:
		return "survived: changed a history"
	}
}
