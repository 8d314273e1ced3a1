package play

import (
	"slices"

	"github.com/ackcheck/ackcheck/history"
)

// longRun is the number of operations, or of diary entries, from which memory matters more than time.
const longRun = 20_000

// polled keeps one copy of what consumers read, by partition, since many of them read the same records.
type polled map[history.Partition][]history.Record

// share returns the same records, in memory that other reads of them use too.
func (p *polled) share(partition history.Partition, records []history.Record) []history.Record {
	if len(records) == 0 || records[0].Offset < 0 {
		return records
	}
	if *p == nil {
		*p = polled{}
	}
	known := (*p)[partition]
	from := len(known)
	if from > 0 {
		from = int(records[0].Offset - known[0].Offset)
	}
	if from < 0 {
		return records
	}
	if from > len(known) || !slices.Equal(known[from:min(len(known), from+len(records))], records[:min(len(records), len(known)-from)]) {
		known, from = nil, 0 // The log has a gap here, or has been rewritten.
	}
	end := from + len(records)
	if end > len(known) {
		if end > cap(known) {
			known = slices.Grow(known, max(len(known), end-len(known))) // Old reads keep each outgrown copy alive.
		}
		known = append(known, records[len(known)-from:]...)
	}
	(*p)[partition] = known
	return known[from:end:end]
}
