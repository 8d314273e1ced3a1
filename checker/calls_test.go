package checker_test

import (
	"testing"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

// crashed makes an operation a part of client 0's call of unknown outcome.
func (o op) crashed() op { return o.by(0).ends(history.Info).during(1, 2) }

func TestWhatACrashedCallOwes(t *testing.T) {
	first, second := send(1, 0).crashed(), send(2, 1).crashed()
	whole := func(ops ...op) *history.History { return with(jepsen(ops...), wholeCalls) }
	secondIsOwed := []blame{{1, 2, 1, nobody}}
	blameCases{
		"its other record":                  {whole(first, second, next(0, 1)), secondIsOwed},
		"whatever is sent later":            {whole(first, second, send(3, 0).on(1), next(0, 1), next(0, 3).on(1)), secondIsOwed},
		"though its own poll had it":        {whole(first, second, poll(0, 0, 1, 1, 2).crashed(), next(0, 1)), secondIsOwed},
		"not a part that failed":            {whole(first, second.ends(history.Fail), next(0, 1)), nil},
		"nothing if only that part is read": {whole(first.ends(history.Fail), second, next(0, 1)), nil},
		"nothing if another's is read":      {whole(second, next().crashed(), send(0, 0).byAnother(), next(0, 0)), nil},
		"nothing if calls are not whole":    {jepsen(first, second, next(0, 1)), nil},
	}.check(t, checker.Unseen)
	blameCases{
		"nothing where there are final reads": {with(run(first, second, unsure(3), heal, final(0, 1, 1, 3)), wholeCalls), nil},
	}.check(t, checker.InconsistentOffsets)
	blameCases{
		"it may take effect after it returned": {whole(first, send(2, 2).crashed(), send(3, 1).byAnother(), next(0, 1, 1, 3, 2, 2)), nil},
	}.check(t, checker.NotLinearizable)
}
