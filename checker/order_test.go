package checker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

func TestOrderOfSends(t *testing.T) {
	swapped := next(0, 2, 1, 1)
	blameCases{
		"in Jepsen, an unknown outcome counts": {jepsen(unsure(1), send(2, 0), swapped), []blame{{0, 2, 0, 1}}},
		"a failure does not":                   {jepsen(unsure(1).ends(history.Fail), send(2, 0), swapped), nil},
		"nor does a value that was sent twice": {jepsen(send(1, 0), send(2, 1), send(1, 2)), nil},
		"the call's first part went elsewhere": {jepsen(send(1, 1), send(2, 0).link(history.SameCall)), []blame{{0, 2, 0, 1}}},
	}.check(t, checker.NonmonotonicSend)

	first := send(1, 1).during(1, 9)
	second := func(at history.Offset) op { return send(2, at).during(1, 9).link(history.SameCall) }
	blameCases{
		"a lower offset":  {jepsen(first, second(0)), []blame{{0, 2, 0, 1}}},
		"the same offset": {jepsen(first, second(1)), nil},
	}.check(t, checker.IntNonmonotonicSend)
	assert.Empty(t, checker.Check(jepsen(first, second(3)), checker.Options{}).Tolerated, "a gap is no int-send-skip")
}

// afterFourSends has the values 1 to 4 at offsets 0 to 3, and 9 at an offset that nobody knows. The polls are operations 5 and on.
func afterFourSends(polls ...op) *history.History {
	return jepsen(append([]op{send(1, 0), send(2, 1), send(3, 2), send(4, 3), unsure(9)}, polls...)...)
}

func TestOrderWithinAPoll(t *testing.T) {
	blameCases{
		"a record comes twice":              {afterFourSends(next(0, 1, 0, 1)), []blame{{0, 1, nobody, 5}}},
		"only the send tells the offset":    {afterFourSends(next(-1, 2, 0, 1)), []blame{{0, 1, nobody, 5}}},
		"nothing tells the second's offset": {afterFourSends(next(0, 1, -1, 9)), nil},
	}.check(t, checker.IntNonmonotonicPoll)
	blameCases{
		"the skipped record's send is named": {afterFourSends(next(0, 1, 2, 3)), []blame{{1, 2, 1, 5}}},
		"nothing tells the first's offset":   {afterFourSends(next(-1, 9, 2, 3)), nil},
	}.check(t, checker.IntPollSkip)
}

func TestPollGoesBack(t *testing.T) {
	first := next(0, 1)
	blameCases{
		"to the same record":            {afterFourSends(first, first), []blame{{0, 1, 5, 6}}},
		"in a poll that then fails":     {afterFourSends(first, first.ends(history.Fail)), []blame{{0, 1, 5, 6}}},
		"in a rebalance":                {afterFourSends(first, first.link(history.Rebalanced)), nil},
		"after an empty rewind":         {afterFourSends(first, poll(0), first), nil},
		"after a rewind that failed":    {afterFourSends(first, poll(0).ends(history.Fail), first), []blame{{0, 1, 5, 7}}},
		"to before its own start":       {afterFourSends(poll(1, 0, 1)), []blame{{0, 1, nobody, 5}}},
		"to an offset that nobody knew": {afterFourSends(first, next(-1, 9)), nil},
		"to what its client sent":       {afterFourSends(first.by(0)), nil},
	}.check(t, checker.NonmonotonicPoll)
}

func TestPollSkips(t *testing.T) {
	blameCases{
		"its own start":                        {afterFourSends(poll(1, 2, 3)), []blame{{1, 2, nobody, 5}}},
		"its own start, after an empty poll":   {afterFourSends(next(), poll(1, 2, 3)), []blame{{1, 2, nobody, 6}}},
		"from where the last one ended":        {afterFourSends(next(0, 1), next(1, 2), next(3, 4)), []blame{{2, 3, 6, 7}}},
		"from an end that nobody could locate": {afterFourSends(next(0, 1), next(1, 2, -1, 9), next(3, 4)), nil},
	}.check(t, checker.PollSkip)
}

func TestAGroupExcusesOnlyMovesBetweenPolls(t *testing.T) {
	h := with(afterFourSends(next(0, 1), next(2, 3, 3, 4), next(1, 2, 0, 1)), inAGroup)
	r := checker.Check(h, checker.Options{})
	assert.Equal(t, counts{checker.PollSkip: 1, checker.NonmonotonicPoll: 1}, r.Tolerated)
	assert.Equal(t, counts{checker.IntNonmonotonicPoll: 1}, r.Counts)
}

// A long log is sorted in another way than a short one, unless its offsets are far apart.
func TestSkipInALongLogThatWasMetOutOfOrder(t *testing.T) {
	const length, low, high = 4100, 1000, 2000
	for _, stride := range []int{1, 1 << 50} {
		var others []int
		for v := range length {
			if v != low && v != high {
				others = append(others, v*stride, v)
			}
		}
		blameCases{"two are skipped": {
			jepsen(next(high*stride, high), next(low*stride, low), next(others...).byAnother()),
			[]blame{{history.Offset(low * stride), low, 1, 2}, {history.Offset(high * stride), high, 0, 2}},
		}}.check(t, checker.IntPollSkip)
	}
}
