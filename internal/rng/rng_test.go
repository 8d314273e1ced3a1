package rng

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// Saved scenarios replay through this generator, so its output must never change.
func TestSplitMix64ReferenceOutput(t *testing.T) {
	r := Rand{1234567}
	assert.Equal(t, []uint64{6457827717110365317, 3203168211198807973}, []uint64{r.Uint64(), r.Uint64()})
}

func TestLogBetweenCoversItsRangeAndNoMore(t *testing.T) {
	r := New(1)
	least, most := time.Hour, time.Duration(0)
	for range 10_000 {
		d := r.LogBetween(time.Millisecond, time.Second)
		least, most = min(least, d), max(most, d)
	}
	assert.InDelta(t, 1.05, least.Seconds()*1000, 0.05)
	assert.InDelta(t, 0.95, most.Seconds(), 0.05)
}
