package checker_test

import (
	"testing"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

func TestNoRecovery(t *testing.T) {
	const none = history.NoOffset
	unanswered := send(9, none).acks(0)
	blameCases{
		"the only send fails":                  {run(heal, unsure(1)), []blame{{none, 1, 0, 1}}},
		"it has acks=1":                        {run(heal, unsure(1).acks(1)), []blame{{none, 1, 0, 1}}},
		"it is called as the faults end":       {run(heal, unsure(1).during(10, 15)), []blame{{none, 1, 0, 1}}},
		"it is called just before":             {run(heal, unsure(1).during(9, 15)), nil},
		"the history is cut off":               {with(run(heal, unsure(1)), cutOff), nil},
		"the last failure is named":            {run(heal, unsure(1), unsure(2), unanswered), []blame{{none, 2, 0, 2}}},
		"acks=0 succeeds for want of acks=all": {run(heal, unsure(1).acks(0), unanswered), nil},
	}.check(t, checker.NoRecovery)
}
