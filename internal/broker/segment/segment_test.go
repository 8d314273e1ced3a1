package segment_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/segment"
	"github.com/ackcheck/ackcheck/internal/broker/segment/segmenttest"
)

func TestParseStopsAtPartialBatch(t *testing.T) {
	first, second := segmenttest.Values(5, 2, 70, -71), segmenttest.Values(7, 3, 72)
	for n := range len(second) {
		batches, err := segment.Parse(slices.Concat(first, second[:n]))
		require.NoError(t, err)
		require.Len(t, batches, 1)
		records, err := batches[0].Records()
		require.NoError(t, err)
		assert.Equal(t, []history.Record{{Offset: 5, Value: 70}, {Offset: 6, Value: -71}}, records)
		assert.Equal(t, history.LeaderEpoch(2), batches[0].Epoch)
	}
}

func TestForeignRecordIsAnError(t *testing.T) {
	batches, err := segment.Parse(segmenttest.Batch(3, 0, []byte("hi")))
	require.NoError(t, err)
	_, err = batches[0].Records()
	assert.ErrorContains(t, err, "offset 3 was not written by ackcheck")
}

func TestTailFollowsTruncationAndRegrowth(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, segment.FirstFile)
	tail := segment.NewTail(path)
	poll := func() [2]int {
		kept, added, err := tail.Poll()
		require.NoError(t, err)
		return [2]int{kept, len(added)}
	}
	assert.Equal(t, [2]int{0, 0}, poll(), "no file yet")
	segmenttest.Append(t, dir, slices.Concat(segmenttest.Values(0, 0, 1), segmenttest.Values(1, 0, 2)))
	assert.Equal(t, [2]int{0, 2}, poll())
	assert.Equal(t, [2]int{2, 0}, poll())

	require.NoError(t, os.Truncate(path, tail.Size(1)))
	segmenttest.Append(t, dir, slices.Concat(segmenttest.Values(1, 1, 3), segmenttest.Values(2, 1, 4)))
	assert.Equal(t, [2]int{1, 2}, poll(), "the file grew, but its second batch is another")

	require.NoError(t, os.Remove(path))
	assert.Equal(t, [2]int{0, 0}, poll())
}

func TestTailReportsLastingCorruption(t *testing.T) {
	batch := segmenttest.Values(0, 0, 1)
	batch[len(batch)-2] ^= 1
	tail := segment.NewTail(segmenttest.Append(t, t.TempDir(), batch))
	_, added, err := tail.Poll()
	require.NoError(t, err)
	assert.Empty(t, added)
	_, _, err = tail.Poll()
	assert.ErrorContains(t, err, "corrupt")
}
