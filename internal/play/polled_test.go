package play

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/ackcheck/ackcheck/history"
)

func TestSharedPollsKeepTheirRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var memory polled
		var given, shared [][]history.Record
		for range 20 {
			from, generation := rapid.IntRange(0, 8).Draw(t, "from"), rapid.IntRange(0, 1).Draw(t, "generation")
			var records []history.Record
			for offset := range rapid.IntRange(1, 5).Draw(t, "length") {
				records = append(records, history.Record{Offset: history.Offset(from + offset), Value: history.Value(100*generation + from + offset)})
			}
			given, shared = append(given, slices.Clone(records)), append(shared, memory.share(0, records))
		}
		assert.Equal(t, given, shared)
	})
}
