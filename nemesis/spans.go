package nemesis

import (
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// This file has shorthands for the steps of a tactic.

// Fixed is a span of just that length.
func Fixed(d time.Duration) scenario.Span { return scenario.Span{Fixed: d} }

// Sessions is a percentage of the broker session timeout.
func Sessions(percent int) scenario.Span {
	return scenario.Span{Percent: percent, Of: scenario.Session}
}

// Lags is a percentage of the replica lag limit.
func Lags(percent int) scenario.Span { return scenario.Span{Percent: percent, Of: scenario.Lag} }

// Is is the condition for a state.
func Is(s scenario.State) scenario.Condition {
	return scenario.Condition{Is: s}
}
