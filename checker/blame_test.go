package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

// blame is an anomaly's record, and the indexes of its two operations.
type blame struct {
	offset      history.Offset
	value       history.Value
	op, against int
}

const nobody = -1

// blameCases gives, for each history, all of its anomalies of one kind.
type blameCases map[string]struct {
	history *history.History
	want    []blame
}

func (cases blameCases) check(t *testing.T, kind checker.Kind) {
	t.Helper()
	for name, c := range cases {
		for _, method := range []checker.Method{checker.Sweep, checker.Porcupine} {
			var got []blame
			for _, a := range checker.Check(c.history, checker.Options{Linearizability: method}).Anomalies {
				if a.Kind == kind {
					got = append(got, blame{a.Offset, a.Value, a.Op, a.Against})
				}
			}
			assert.Equal(t, c.want, got, "%s, by %s: %s", kind, method, name)
		}
	}
}

func wholeCalls(h *history.History)   { h.WholeCalls = true }
func transactions(h *history.History) { h.Transactions = true }
func cutOff(h *history.History)       { h.CutOff = true }
func scheduled(h *history.History)    { h.FaultsScheduled = true }
func inAGroup(h *history.History)     { h.Subscribed = true }

func (o op) by(c history.ClientID) op { o.Client = c; return o }
