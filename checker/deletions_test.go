package checker_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

func committedAt(v history.Value, at history.Offset) op {
	o := commit(v)
	o.Offset = at
	return o
}

func startsAt(offset history.Offset) op {
	o := commit(0)
	o.Kind, o.Offset = history.LogStart, offset
	return o
}

func emptyFrom(start history.Offset) op {
	o := final()
	o.Offset = start
	return o
}

func deposed(o op) op {
	o.Link = history.Deposed
	return o
}

func pollsOnly(h *history.History) *history.History {
	h.PollsOnly = true
	return h
}

func TestADeletionHidesNoOtherAnomaly(t *testing.T) {
	kinds := func(ops ...op) map[checker.Kind]int { return checker.Check(run(ops...), checker.Options{}).Counts }
	assert.Equal(t, 1, kinds(committedAt(1, 0), send(1, 1), deleteBelow(2), heal, final())[checker.Duplicate])
	assert.Equal(t, 1, kinds(unsure(1), unsure(2), committedAt(1, 0), committedAt(2, 0), deleteBelow(1), heal, final())[checker.InconsistentOffsets])
	fromLeader := poll(0, 0, 1)
	fromLeader.Broker = 2
	assert.Equal(t, 1, kinds(send(1, 0), deleteBelow(1), fromLeader, deleteBelow(1), heal, final())[checker.DeletedRead])
	assert.Empty(t, kinds(send(1, 0), deleteBelow(1), poll(0, 0, 1), deleteBelow(1), heal, final()), "a deposed leader may have served it")
	assert.Empty(t, kinds(committedAt(1, 0), send(1, 0), committedAt(1, 0), deleteBelow(1), heal, final()))
}

func TestAReadAfterATopicIsDeletedShowsNothing(t *testing.T) {
	verdict := func(ops ...op) checker.Verdict { return checker.Check(run(ops...), checker.Options{}).Verdict }
	assert.Equal(t, checker.Inconclusive, verdict(send(1, 0), deleteBelow(history.WholeLog), heal, final()))
	assert.Equal(t, checker.Inconclusive, verdict(final(), send(1, 0), deleteBelow(history.WholeLog), heal), "the read came before any record")
	assert.Equal(t, checker.Inconclusive, checker.Check(pollsOnly(run(send(1, 0), deleteBelow(history.WholeLog))), checker.Options{}).Verdict)
	assert.Equal(t, checker.Valid, checker.Check(pollsOnly(run(send(1, 0), poll(0, 0, 1), deleteBelow(history.WholeLog))), checker.Options{}).Verdict)
	fault := op{Kind: history.Fault, Outcome: history.OK}
	assert.Equal(t, checker.Inconclusive, verdict(send(1, 0), final(0, 1).during(30, 40), fault.during(35, 35), deleteBelow(history.WholeLog).during(50, 60), heal.during(70, 70)))
	slow := deleteBelow(history.WholeLog).during(30, 130)
	assert.Equal(t, checker.Inconclusive, verdict(send(1, 0), final(0, 1), slow, send(2, 1).during(31, 35), fault.during(40, 40), heal.during(140, 140)))
	assert.Equal(t, checker.Valid, verdict(send(1, 0), final(0, 1), slow, fault.during(40, 40), heal.during(140, 140)))
	assert.Equal(t, checker.Inconclusive, verdict(send(1, 0), final(0, 1), deposed(deleteBelow(history.WholeLog)), fault, heal))
	assert.NotEqual(t, checker.Valid, checker.Check(pollsOnly(run(send(1, 0), deleteBelow(1))), checker.Options{}).Verdict, "nothing was ever read")
	unanswered := deleteBelow(history.WholeLog).ends(history.Info)
	assert.Equal(t, checker.Inconclusive, verdict(send(1, 0), unanswered, heal, final()))
	assert.Equal(t, checker.Valid, verdict(send(1, 0), unanswered, heal, final(0, 1)), "it was not obeyed")
	assert.Equal(t, checker.Valid, verdict(send(1, 0), final(0, 1), deleteBelow(history.WholeLog), heal, final()))
}

func TestADeletionTakesOnlyWhatTheLogStillHeld(t *testing.T) {
	retention := deleteBelow(1000).ends(history.Info).during(1, history.Never)
	topic := deleteBelow(history.WholeLog)
	for name, c := range map[string]struct {
		history       *history.History
		lost, deleted int
	}{
		"an older record survives retention":            {run(retention, send(1, 0), send(2, 1), send(3, 2), heal, final(0, 1)), 2, 0},
		"retention took the older ones":                 {run(retention, send(1, 0), send(2, 1), send(3, 2), heal, final(2, 3)), 0, 2},
		"retention took them all":                       {run(retention, send(1, 0), send(2, 1), heal, final()), 0, 2},
		"expired, and the log went back":                {run(retention, send(1, 0), startsAt(1), send(2, 0), heal, final(0, 2)), 0, 1},
		"the log went back, and expired":                {run(retention, send(1, 0), send(2, 0), startsAt(1), heal, final()), 1, 1},
		"expiry stopped short of it":                    {run(send(1, 0), send(2, 1), startsAt(1), heal, final()), 1, 1},
		"expiry took two":                               {run(send(1, 0), send(2, 1), startsAt(2), heal, final()), 0, 2},
		"shown overwritten as it expires":               {run(send(1, 0), unsure(2), committedAt(2, 0).during(50, 50), startsAt(1).during(50, 50), heal.during(60, 60), final().during(70, 80)), 1, 0},
		"a deposed leader deleted it":                   {run(send(1, 0), deposed(deleteBelow(1)), send(2, 0), heal, final(0, 2)), 1, 0},
		"it was deposed only afterwards":                {run(send(1, 0), startsAt(1), deposed(deleteBelow(1)), send(2, 0), heal, final(0, 2)), 0, 1},
		"deleted before any poll":                       {pollsOnly(run(send(1, 0), send(2, 1), deleteBelow(1), poll(0, 1, 2))), 0, 1},
		"a poll had passed it by then":                  {pollsOnly(run(send(1, 0), send(2, 1), poll(0, 1, 2), deleteBelow(1))), 1, 0},
		"polls miss more than was deleted":              {pollsOnly(run(send(1, 0), send(2, 1), send(3, 2), deleteBelow(1), poll(0, 2, 3))), 1, 1},
		"an empty log starts before it":                 {run(retention, send(1, 0), emptyFrom(0), topic, heal), 1, 0},
		"an empty log starts after it":                  {run(retention, send(1, 0), emptyFrom(1), topic, heal), 0, 1},
		"the older record came back, and expired":       {run(unsure(1), committedAt(1, 0), send(2, 0), committedAt(1, 0), startsAt(1), heal, final()), 1, 0},
		"committed only after the deletion":             {run(send(1, 0).during(1, 100), deleteBelow(1).during(10, 20), committedAt(1, 0).during(90, 90), heal.during(110, 110), final().during(120, 130)), 1, 0},
		"only acknowledged after it":                    {run(send(1, 0).during(1, 100), committedAt(1, 0).during(5, 5), deleteBelow(1).during(10, 20), heal.during(110, 110), final().during(120, 130)), 0, 1},
		"a poll had a gap where it was":                 {run(send(1, 0), send(2, 1).acks(1), send(3, 2), poll(0, 0, 1, 2, 3), deleteBelow(3), heal, final()), 1, 2},
		"the poll came before it was stored":            {run(send(1, 0), send(3, 2), poll(0, 0, 1, 2, 3), send(2, 1).acks(1), deleteBelow(3), heal, final()), 0, 3},
		"a deposed leader committed a spare copy":       {run(send(1, 0), send(2, 1), committedAt(1, 1), committedAt(2, 1), deleteBelow(2), heal, final()), 1, 1},
		"two replicas differ as it expires":             {run(send(1, 0).acks(1), send(2, 0), committedAt(1, 0).during(50, 50), committedAt(2, 0).during(50, 50), startsAt(1).during(50, 50), heal.during(60, 60), final().during(70, 80)), 2, 0},
		"overwritten by one that outlives the deletion": {run(send(1, 0).acks(1), send(2, 0).acks(1), startsAt(1), heal, final(0, 2)), 1, 0},
		"polls fit retention":                           {pollsOnly(run(retention, send(1, 0), send(2, 1), poll(0, 1, 2))), 0, 1},
		"polls show it overwritten":                     {pollsOnly(run(retention, send(1, 0).acks(1), send(2, 0), poll(0, 0, 2))), 0, 0},
		"a poll shows that nothing was deleted":         {pollsOnly(run(send(1, 0), send(2, 1), deleteBelow(2).ends(history.Info), poll(0, 0, 1))), 0, 0},
		"no poll follows a deletion that timed out":     {pollsOnly(run(send(1, 0), deleteBelow(1).ends(history.Info))), 0, 0},
		"a poll had passed one sent with acks=1":        {pollsOnly(run(send(1, 0).acks(1), send(2, 1), poll(0, 1, 2), deleteBelow(1))), 0, 0},
		"sent after the expiry":                         {run(startsAt(1), send(1, 0), heal, final()), 1, 0},
		"another replica has not expired it":            {run(send(1, 0), startsAt(1), heal, final(0, 1)), 0, 0},
		"overwritten under retention":                   {run(retention, send(1, 0).acks(1), send(2, 0), send(3, 1), heal, final(1, 3)), 1, 1},
		"a poll showed it overwritten":                  {run(send(1, 0).acks(1), unsure(2), poll(0, 0, 2), deleteBelow(1), heal, final()), 1, 0},
		"a commit showed it overwritten":                {run(send(1, 0), unsure(2), committedAt(2, 0), deleteBelow(1), heal, final()), 1, 0},
		"committed twice":                               {run(send(1, 0), committedAt(1, 0), committedAt(1, 0), deleteBelow(1), heal, final()), 0, 1},
		"overwritten only after deletion":               {run(send(1, 0), deleteBelow(1), send(2, 0), heal, final(0, 2)), 0, 1},
		"deleted again after the log reset":             {run(send(1, 8), deleteBelow(9), send(2, 0), deleteBelow(1), heal, final()), 0, 2},
		"sent after the log reset":                      {run(send(1, 8), deleteBelow(9), send(2, 1), deleteBelow(1), heal, final()), 1, 1},
		"only its first copy was deleted":               {run(send(1, 0), committedAt(1, 5), deleteBelow(1), heal, final()), 1, 0},
		"two acknowledged at one offset":                {run(send(1, 0).acks(1), send(2, 0).acks(1), deleteBelow(1), heal, final()), 1, 1},
		"a deposed leader's comes second":               {run(send(1, 0), send(2, 0).acks(1), deleteBelow(1), heal, final()), 1, 1},
		"overwritten, but stored again":                 {run(send(1, 0).acks(1), send(2, 0), committedAt(1, 1), deleteBelow(2), heal, final()), 0, 2},
		"read as missing before deletion":               {run(send(1, 0), heal, final(), deleteBelow(1), final()), 1, 0},
		"read as missing during deletion":               {run(send(1, 0), heal, final().during(30, 50), deleteBelow(1).during(40, 60)), 0, 1},
		"read as there before deletion":                 {run(send(1, 0), heal, final(0, 1), deleteBelow(1), final()), 0, 1},
		"acknowledged after the first read":             {run(send(1, 0), heal, final(0, 1), send(2, 1), deleteBelow(2), final()), 0, 2},
		"no offset is known":                            {run(send(1, history.NoOffset).acks(0), deleteBelow(9), heal, final()), 1, 0},
		"a commit gives the offset":                     {run(send(1, history.NoOffset).acks(0), committedAt(1, 8), deleteBelow(9), heal, final()), 0, 1},
		"missing before the topic went":                 {run(send(1, 0), send(2, 1), final(0, 1), topic, heal), 1, 1},
		"overwritten before the topic went":             {run(send(1, 0).acks(1), send(2, 0), topic, heal), 1, 1},
		"there until the topic went":                    {run(send(1, 0), send(2, history.NoOffset).acks(0), final(0, 1, 1, 2), topic, heal), 0, 2},
		"taken by a broker yet to hear":                 {run(send(1, 0), final(0, 1), topic, send(2, 1), heal), 0, 2},
		"sent to the topic made anew":                   {run(send(1, 0), final(0, 1), topic, send(2, 0), heal, final()), 1, 1},

		"deleted in another partition":        {run(send(1, 0), send(2, 0).on(1), deleteBelow(1), heal, final(), final().on(1)), 1, 1},
		"a spare copy was never committed":    {run(committedAt(1, 0), send(1, 5).acks(1), deleteBelow(1), heal, final()), 0, 1},
		"a deposed leader's is stored again":  {run(send(2, 0), send(1, 0).acks(1), committedAt(1, 1), deleteBelow(2), heal, final()), 0, 2},
		"overwritten between two commits":     {run(send(1, 0), unsure(2), committedAt(2, 0), committedAt(1, 0), deleteBelow(1), heal, final()), 1, 0},
		"the rival was not acknowledged":      {run(send(1, 0).acks(1), send(2, 0).acks(1).ends(history.Info), deleteBelow(1), heal, final()), 0, 1},
		"acks=1 follows a committed record":   {run(send(1, 0), send(2, 1).acks(1), deleteBelow(2), heal, final()), 0, 2},
		"the log still starts at its offset":  {run(retention, send(1, 0), send(2, 0), heal, final(0, 1)), 1, 0},
		"read as missing as it returns":       {run(send(1, 0).during(10, 20), final(), deleteBelow(1), heal, final()), 1, 0},
		"deleted as the read returns":         {run(send(1, 0), heal, final().during(30, 40), deleteBelow(1).during(40, 40)), 1, 0},
		"sent as a lesser deletion returns":   {run(deleteBelow(9), deleteBelow(1).during(20, 30), send(1, 0), heal, final()), 0, 1},
		"overwritten, and told as it went":    {run(send(1, 0).acks(1).during(10, 35), send(2, 0), topic, heal), 1, 1},
		"overwritten, and told after it went": {run(send(1, 0).acks(1).during(10, 36), send(2, 0), topic, heal), 0, 2},
	} {
		r := checker.Check(c.history, checker.Options{})
		assert.Equal(t, [2]int{c.lost, c.deleted}, [2]int{r.Lost, r.Deleted}, name)
	}
}

func TestATopicMustBeReadJustBeforeItIsDeleted(t *testing.T) {
	topic := deleteBelow(history.WholeLog)
	for want, histories := range map[checker.Verdict][]*history.History{
		checker.Valid: {
			run(send(1, 0), fault, final(0, 1), topic, fault, heal),
			run(send(1, 0), final(0, 1), fault.during(20, 20), fault.during(50, 50), topic, heal),
			run(send(1, 0), topic.on(1), heal, final(0, 1)),
			jepsen(send(1, 0), next(0, 1), topic),
			run(send(1, 0), final(0, 1), topic, heal, unsure(2)),
		},
		checker.Inconclusive: {run(send(1, 0), topic, heal), run(send(1, 0), final(0, 1), fault, topic, heal)},
	} {
		for i, h := range histories {
			assert.Equal(t, want, checker.Check(h, checker.Options{}).Verdict, i)
		}
	}
}

func TestDeletedRecordsStayDeleted(t *testing.T) {
	deletion := deleteBelow(1)
	blameCases{
		"only the first is named":          {run(send(1, 0), send(2, 1), deleteBelow(2), final(0, 1, 1, 2)), []blame{{0, 1, 2, 3}}},
		"sent after the deletion":          {run(deletion, send(1, 0), final(0, 1)), nil},
		"sent as it returns":               {run(deletion.during(10, 20), send(1, 0), final(0, 1)), []blame{{0, 1, 0, 2}}},
		"sent between two":                 {run(deletion, send(1, 0), deletion, final(0, 1)), []blame{{0, 1, 2, 3}}},
		"an earlier deletion is still out": {run(send(1, 0), deleteBelow(2).during(20, 99), deletion, final(0, 1)), []blame{{0, 1, 2, 3}}},
	}.check(t, checker.DeletedRead)
}

func TestADeletionTakesWhatWasOnlyRead(t *testing.T) {
	blameCases{
		"a record that nobody sent":   {run(next(0, 1), deleteBelow(1), final()), nil},
		"a record that arrived late":  {run(unsure(1), final(), next(0, 1), deleteBelow(1), final()), nil},
		"but not one that was missed": {run(unsure(1), next(0, 1), final(), deleteBelow(1), final()), []blame{{0, 1, 1, 4}}},
	}.check(t, checker.VanishedRead)
}

func TestADeletionShortensOnlyAReadThatOutlastsItsCall(t *testing.T) {
	blameCases{
		"called as the read returns": {run(send(1, 0), final(), deleteBelow(1).during(25, 30)), []blame{{0, 1, 0, 1}}},
		"called just before":         {run(send(1, 0), final(), deleteBelow(1).during(24, 30)), nil},
	}.check(t, checker.NotLinearizable)
}

// Whatever happens later, a record that was lost has been lost.
func TestAppendingToALosingHistoryNeverClearsIt(t *testing.T) {
	losing := 0
	for seed := range uint64(4000) {
		rand := rand.New(rand.NewPCG(seed, 0))
		sent := history.Value(0)
		draw := func() op {
			offset := history.Offset(rand.IntN(4))
			var pairs []int
			for o := rand.IntN(3); o < 4 && sent > 0 && rand.IntN(4) > 0; o++ {
				pairs = append(pairs, o, 1+rand.IntN(int(sent)))
			}
			switch outcome := history.Outcome(rand.IntN(3)); rand.IntN(8) {
			case 0, 1, 2:
				sent++
				return send(sent, offset).acks(history.Acks(1 - 2*rand.IntN(2)))
			case 3:
				return deleteBelow(offset + 1).ends(outcome)
			case 4:
				return deleteBelow(history.WholeLog).ends(outcome)
			case 5:
				return next(pairs...)
			default:
				return final(pairs...)
			}
		}
		var ops []op
		shown := false
		for range 12 {
			ops = append(ops, draw())
			r := checker.Check(run(ops...), checker.Options{})
			if shown {
				require.Equal(t, checker.Invalid, r.Verdict, "seed %d: %+v", seed, ops)
			} else if r.Lost > 0 {
				shown = true
				losing++
			}
		}
	}
	assert.Greater(t, losing, 1000)
}
