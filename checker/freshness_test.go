package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

func TestLatestOffsetFalls(t *testing.T) {
	blameCases{
		"in epoch 0":                        {run(latest(2, 0), latest(1, 0)), []blame{{1, 0, 0, 1}}},
		"below the first of the highest":    {run(latest(1, 1), latest(3, 1), latest(3, 1), latest(2, 1)), []blame{{2, 0, 1, 3}}},
		"while a slow call is out":          {run(latest(1, 1).during(1, 99), latest(2, 1), latest(1, 1)), []blame{{1, 0, 1, 2}}},
		"as the higher answer returns":      {run(latest(2, 1).during(10, 20), latest(1, 1)), nil},
		"when a deposed leader answers":     {run(latest(3, 2), latest(1, 1), latest(2, 1)), nil},
		"in a call that failed":             {run(latest(2, 1), latest(1, 1).ends(history.Fail)), nil},
		"in an answer that gives no offset": {run(latest(2, 1), latest(history.NoOffset, 1)), nil},
	}.check(t, checker.OffsetRegression)
}

func TestWhatMakesAReadStale(t *testing.T) {
	for name, c := range map[string]struct {
		history *history.History
		stale   int
	}{
		"a latest offset had told of the record": {run(unsure(1), latest(1, 0), poll(0), final(0, 1)), 1},
		"a later record had been acknowledged":   {run(unsure(1), send(2, 1), poll(0), final(0, 1, 1, 2)), 1},
		"nobody knew of the record":              {run(unsure(1), poll(0), final(0, 1)), 0},
		"the poll failed":                        {run(send(1, 0), poll(0).ends(history.Fail)), 0},
		"the poll does not say where it began":   {run(send(1, 0), next()), 0},
		"a final read is never merely stale":     {run(send(1, 0), final()), 0},
	} {
		assert.Equal(t, c.stale, checker.Check(c.history, checker.Options{}).StaleReads, name)
	}
}
