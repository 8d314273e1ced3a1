package checker_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

// calls reads history.txt, and requires it to survive a trip through JSON Lines.
func calls(t testing.TB, lines ...string) *history.History {
	h, err := history.Read(strings.NewReader(strings.Join(lines, "\n") + "\n"))
	require.NoError(t, err)
	var written bytes.Buffer
	require.NoError(t, history.Write(&written, h))
	again, err := history.Read(&written)
	require.NoError(t, err)
	a, b := checker.Check(h, checker.Options{}), checker.Check(again, checker.Options{})
	require.Equal(t, []any{a.Verdict, a.Counts, a.Tolerated}, []any{b.Verdict, b.Counts, b.Tolerated})
	return h
}

type counts = map[checker.Kind]int

func TestTransactions(t *testing.T) {
	const (
		readBoth = "9 :ok :poll [[:poll {:x [[0 1]] :y [[0 2]]}]]"
		readAll  = "9 :ok :poll [[:poll {:x [[0 1] [1 3]] :y [[0 2] [1 4]]}]]"
	)
	for name, c := range map[string]struct {
		lines            []string
		found, tolerated counts
	}{
		"each polls the other": {[]string{
			"0 :ok :txn [[:send :x [0 1]] [:poll {:y [[0 2]]}]]", "1 :ok :txn [[:send :y [0 2]] [:poll {:x [[0 1]]}]]",
		}, counts{checker.CircularFlow: 1}, nil},
		"only one polls the other": {[]string{
			"0 :ok :txn [[:send :x [0 1]] [:poll {:y [[0 2]]}]]", "1 :ok :txn [[:send :y [0 2]] [:poll {}]]", readBoth,
		}, nil, nil},
		"polled before what it polls began": {[]string{
			"0 :invoke :txn [[:send :x 1] [:poll]]", "1 :ok :poll [[:poll {:x [[0 1]]}]]",
			"2 :invoke :send [[:send :y 2]]", "2 :ok :send [[:send :y [0 2]]]", "0 :ok :txn [[:send :x [0 1]] [:poll {:y [[0 2]]}]]",
		}, counts{checker.CircularFlow: 1}, nil},
		"polled while what it polls ran": {[]string{
			"0 :invoke :txn [[:send :x 1] [:poll]]", "2 :invoke :send [[:send :y 2]]", "1 :ok :poll [[:poll {:x [[0 1]]}]]",
			"2 :ok :send [[:send :y [0 2]]]", "0 :ok :txn [[:send :x [0 1]] [:poll {:y [[0 2]]}]]",
		}, nil, nil},
		"writes cross": {[]string{
			"0 :ok :txn [[:send :x [0 1]] [:send :y [1 4]]]", "1 :ok :txn [[:send :y [0 2]] [:send :x [1 3]]]", readAll,
		}, nil, counts{checker.WriteCycle: 1}},
		"writes do not cross": {[]string{
			"0 :ok :txn [[:send :x [0 1]] [:send :y [0 2]]]", "1 :ok :txn [[:send :y [1 4]] [:send :x [1 3]]]", readAll,
		}, nil, nil},
		"writes first and polls the other": {[]string{
			"0 :ok :txn [[:send :x [0 1]] [:poll {:y [[0 2]]}]]", "1 :ok :txn [[:send :x [1 3]] [:send :y [0 2]]]", "9 :ok :poll [[:poll {:x [[0 1] [1 3]]}]]",
		}, nil, counts{checker.CircularFlow: 1}},
		"polls its own":        {[]string{"0 :ok :txn [[:send :x [0 1]] [:poll {:x [[0 1]]}]]"}, counts{checker.PrecommittedRead: 1}, nil},
		"polls its last one's": {[]string{"0 :ok :txn [[:send :x [0 1]]]", "0 :ok :txn [[:poll {:x [[0 1]]}]]"}, nil, nil},
	} {
		h := calls(t, c.lines...)
		r := checker.Check(h, checker.Options{})
		assert.Equal(t, [2]counts{c.found, c.tolerated}, [2]counts{r.Counts, r.Tolerated}, name)
		assert.Equal(t, c.found == nil, r.Verdict == checker.Valid, name)

		strict := checker.Check(h, checker.Options{StrictTransactions: true})
		assert.Equal(t, c.found == nil && c.tolerated == nil, strict.Verdict == checker.Valid, name)
		assert.Len(t, strict.Cycles, strict.Counts[checker.CircularFlow]+strict.Counts[checker.WriteCycle], name)
		for _, steps := range strict.Cycles {
			for i, step := range steps {
				assert.Equal(t, h.Ops[step.To].Line, h.Ops[steps[(i+1)%len(steps)].From].Line, name)
			}
		}
	}
}

// ring has each transaction poll the record of the one before.
func ring(t testing.TB, n int) *history.History {
	lines := make([]string, n)
	for i := range n {
		lines[i] = fmt.Sprintf("%d :ok :txn [[:send 0 [%[1]d %[1]d]] [:poll {0 [[%[2]d %[2]d]]}]]", i, (i+n-1)%n)
	}
	return calls(t, lines...)
}

func TestLongCycleIsOne(t *testing.T) {
	r := checker.Check(ring(t, 5000), checker.Options{})
	require.Equal(t, counts{checker.CircularFlow: 1}, r.Counts)
	assert.Len(t, r.Cycles[r.Anomalies[0]], 5000)
}

func BenchmarkTransactions(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		h := ring(b, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				checker.Check(h, checker.Options{})
			}
		})
	}
}

func TestCrashedCallHappenedOnceAnyOfItIsRead(t *testing.T) {
	const crashed = "0 :info :send [[:send 1 5] [:send 2 [0 6]]]"
	for poll, want := range map[string]counts{
		"1 :ok :poll [[:poll {1 [[0 5]]}]]":   {checker.Unseen: 1},
		"1 :ok :poll [[:poll {2 [[0 6]]}]]":   nil,
		"1 :fail :poll [[:poll {1 [[0 5]]}]]": nil,
	} {
		r := checker.Check(calls(t, crashed, poll), checker.Options{})
		assert.Equal(t, want, r.Counts, poll)
		assert.Zero(t, r.Acknowledged, poll)
	}
}

func TestMissingResultIsNotAnEmptyOne(t *testing.T) {
	const sent, last = "0 :ok :send [[:send 0 [0 1]] [:send 0 [1 2]] [:send 0 [2 3]]]", "1 :ok :poll [[:poll {0 [[2 3]]}]]"
	for poll, want := range map[string]checker.Verdict{
		":ok :poll [[:poll]]": checker.Inconclusive, ":ok :poll [[:poll nil]]": checker.Inconclusive, ":ok :poll nil": checker.Inconclusive,
		":ok :poll [[:poll {}]]": checker.Invalid, ":info :poll [[:poll]]": checker.Invalid,
	} {
		h := calls(t, sent, "1 :ok :poll [[:poll {0 [[0 1]]}]]", "1 "+poll, last)
		assert.Equal(t, want, checker.Check(h, checker.Options{}).Verdict, poll)
	}
}

func TestAssignmentInTextMayHaveSought(t *testing.T) {
	const sent = "0 :ok :send [[:send 0 [0 1]] [:send 0 [1 2]] [:send 0 [2 3]] [:send 0 [3 4]]]\n2 :ok :poll [[:poll {0 [[0 1] [1 2] [2 3] [3 4]]}]]"
	for after, want := range map[string]counts{"[0 1]": nil, "[1 2]": {checker.NonmonotonicPoll: 1}, "[2 3]": nil, "[3 4]": {checker.PollSkip: 1}} {
		h := calls(t, sent, "1 :ok :poll [[:poll {0 [[0 1] [1 2]]}]]", "1 :ok :assign [0]", "1 :ok :poll [[:poll {0 ["+after+"]}]]")
		assert.Equal(t, want, checker.Check(h, checker.Options{}).Counts, after)
	}
}

func TestWhatOrdersTransactions(t *testing.T) {
	const crossed = "1 :ok :txn [[:send :y [0 2]] [:send :x [1 3]]]"
	for name, c := range map[string]struct {
		lines []string
		want  counts
	}{
		"a record that nobody sent does not": {[]string{
			"0 :ok :txn [[:send :x [0 1]]]", "9 :ok :poll [[:poll {:x [[0 1] [1 2]]}]]",
		}, nil},
		"nor does a failed write": {[]string{
			"0 :fail :txn [[:send :x 1] [:send :y 4]]", crossed, "9 :ok :poll [[:poll {:x [[0 1] [1 3]] :y [[0 2] [1 4]]}]]",
		}, nil},
		"nor a second copy": {[]string{
			"0 :ok :txn [[:send :x [0 1]]]", crossed, "9 :ok :poll [[:poll {:x [[0 1] [1 3] [2 1]]}]]",
		}, nil},
		"nor a value that two sent": {[]string{
			"0 :ok :txn [[:send :x [0 1]] [:poll {:x [[1 1]]}]]", "1 :ok :txn [[:send :x [1 1]]]",
		}, nil},
		"a poll of its own two records counts once": {[]string{
			"0 :ok :txn [[:send :x [0 1]] [:send :x [1 2]] [:poll {:x [[0 1] [1 2]]}]]",
		}, counts{checker.PrecommittedRead: 1}},
	} {
		r := checker.Check(calls(t, c.lines...), checker.Options{StrictTransactions: true})
		for _, kind := range []checker.Kind{checker.CircularFlow, checker.WriteCycle, checker.PrecommittedRead} {
			assert.Equal(t, c.want[kind], r.Counts[kind], "%s: %s", name, kind)
		}
	}
}

func transactional(ops ...op) *history.History {
	return with(with(jepsen(ops...), wholeCalls), transactions)
}

func TestRealTimeOrdersTransactions(t *testing.T) {
	unrelated := unsure(2).on(1).byAnother()
	failedPart := send(2, history.NoOffset).ends(history.Fail).during(20, 25)
	swap := func(h *history.History) { h.Ops[0], h.Ops[1] = h.Ops[1], h.Ops[0] }
	blameCases{
		"a poll precedes the send":          {transactional(next(0, 1), send(1, 0)), []blame{{0, 1, 1, 0}}},
		"another call begins in between":    {transactional(next(0, 1), unrelated, send(1, 0)), []blame{{0, 1, 2, 0}}},
		"the lines are out of order":        {with(transactional(next(0, 1), send(1, 0)), swap), []blame{{0, 1, 0, 1}}},
		"it first polls a part that failed": {transactional(next(0, 2, 1, 1), failedPart, send(1, 1).during(20, 25)), []blame{{1, 1, 2, 0}}},
		"it polls only that part":           {transactional(next(0, 2), failedPart), nil},
		"the poll's outcome is unknown":     {transactional(next(0, 1).ends(history.Info), send(1, 0)), nil},
	}.check(t, checker.CircularFlow)
}

func TestOnlyWholeCallsAreTransactions(t *testing.T) {
	ops := []op{send(1, 0).during(1, 9), next(0, 1).by(0).during(1, 9)}
	blameCases{
		"both":              {transactional(ops...), []blame{{0, 1, 0, 1}}},
		"only whole calls":  {with(jepsen(ops...), wholeCalls), nil},
		"only transactions": {with(jepsen(ops...), transactions), nil},
	}.check(t, checker.PrecommittedRead)
}

func TestAllowedCyclesAreCountedWithTheToleratedOnes(t *testing.T) {
	h := calls(t,
		"0 :ok :txn [[:send :a [0 1]] [:poll {:b [[0 2]]}]]", "1 :ok :txn [[:send :b [0 2]] [:poll {:a [[0 1]]}]]",
		"2 :ok :txn [[:send :x [0 1]] [:poll {:y [[0 2]]}]]", "3 :ok :txn [[:send :x [1 3]] [:send :y [0 2]]]", "9 :ok :poll [[:poll {:x [[0 1] [1 3]]}]]",
	)
	r := checker.Check(h, checker.Options{Allow: []checker.Kind{checker.CircularFlow}})
	assert.Equal(t, checker.Report{Verdict: checker.Valid, Acknowledged: 5, Tolerated: counts{checker.CircularFlow: 2}}, r)
}
