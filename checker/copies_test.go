package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

func TestADeletionMustTakeTheCopyThatWasSeenLast(t *testing.T) {
	unplaced := send(1, history.NoOffset).acks(0)
	for name, c := range map[string]struct {
		history       *history.History
		lost, deleted int
	}{
		"stored again after the log went back": {run(send(1, 5), committedAt(1, 0), deleteBelow(1), heal, final()), 0, 1},
		"sent again with acks=1":               {run(send(1, 5).acks(1), send(1, 0).acks(1), deleteBelow(1), heal, final()), 0, 2},
		"one poll has two, and the first goes": {run(unplaced, poll(0, 0, 1, 1, 1), deleteBelow(1), heal, final()), 1, 0},
		"one poll has two, and both go":        {run(unplaced, poll(0, 0, 1, 1, 1), deleteBelow(2), heal, final()), 0, 1},
	} {
		r := checker.Check(c.history, checker.Options{})
		assert.Equal(t, [2]int{c.lost, c.deleted}, [2]int{r.Lost, r.Deleted}, name)
	}
}
