package history_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/tools/histgen"
)

func BenchmarkReadEDN(b *testing.B) {
	var text bytes.Buffer
	shape := histgen.Shape{Ops: 200_000, Clients: 20, Partitions: 1, Unknown: 5, Tick: 50 * time.Microsecond}
	require.NoError(b, histgen.WriteEDN(&text, histgen.Generate(rand.New(rand.NewPCG(1, 1)), shape)))
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		_, err := history.Read(bytes.NewReader(text.Bytes()))
		require.NoError(b, err)
	}
}
