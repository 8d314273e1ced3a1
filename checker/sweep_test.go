package checker_test

import (
	"testing"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

func TestBreachesOfLinearizability(t *testing.T) {
	const none = history.NoOffset
	unfinished := final(0, 1).ends(history.Info)
	blameCases{
		"of two sends called at once, the lower is named": {
			run(send(3, 2), send(1, 0).during(20, 25), send(2, 1).during(20, 25)), []blame{{2, 3, 0, 1}}},

		"a poll without offsets precedes the send": {jepsen(next(-1, 1), send(1, 0)), []blame{{0, 1, 0, 1}}},
		"it follows the send":                      {jepsen(send(1, 0), next(-1, 1)), nil},
		"it has a record that nothing places":      {jepsen(unsure(1), next(-1, 1)), nil},

		"a second send succeeds before the log is found empty": {run(unsure(1), send(1, 0), final()), []blame{{0, 1, 1, 2}}},
		"it succeeds before a lower record is sent":            {run(unsure(1), send(1, 1), send(2, 0)), []blame{{1, 1, 1, 2}}},
		"it does so with acks=1":                               {run(unsure(1), send(1, 1).acks(1), send(2, 0), next(1, 1)), nil},
		"it gives no offset":                                   {run(unsure(1), send(1, none)), nil},

		"an unfinished final read returns just before the send": {run(unfinished.during(5, 5), send(1, 0).during(6, 7)), []blame{{0, 1, 0, 1}}},
		"it returns as the send is called":                      {run(unfinished.during(5, 6), send(1, 0).during(6, 7)), nil},
		"a final read is called at the end of time":             {run(send(1, 0), final().during(history.Never, history.Never)), []blame{{0, 1, 0, 1}}},
	}.check(t, checker.NotLinearizable)
}
