package checker_test

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

// arbitrary makes an operation of each eight bytes, from so few values and offsets that they collide.
func arbitrary(data []byte, flags uint8) *history.History {
	h := &history.History{PollsOnly: flags&1 != 0, CutOff: flags&2 != 0}
	offset := func(b byte) history.Offset { return history.Offset(b%8) - 1 }
	for b := range slices.Chunk(data[:min(len(data)/8, 16)*8], 8) {
		op := history.Op{
			Kind: history.Kind(b[0] % 7), Outcome: history.Outcome(b[0] / 7 % 3), Acks: history.Acks(b[0]/21%3) - 1,
			Client: history.ClientID(b[1] % 2), Link: history.Link(b[1] / 2 % 4), Epoch: history.LeaderEpoch(b[1]/8%3) - 1,
			Call: time.Duration(b[2] % 16), Return: time.Duration(b[2]%16 + b[2]/64),
			Offset: offset(b[3]), Value: history.Value(b[3] / 8 % 8),
		}
		for _, r := range b[5 : 5+b[4]%4] {
			op.Records = append(op.Records, history.Record{Offset: offset(r), Value: history.Value(r / 8 % 8)})
		}
		h.Ops = append(h.Ops, op)
	}
	return h
}

// However senseless the history, both methods give one report, and any breach that it names can be drawn.
func FuzzCheck(f *testing.F) {
	f.Add([]byte{7, 0, 1, 9, 0, 0, 0, 0, 6, 0, 2, 0, 0, 0, 0, 0, 10, 0, 3, 0, 1, 9, 0, 0}, uint8(0))
	f.Add([]byte{7, 0, 1, 9, 0, 0, 0, 0, 8, 1, 2, 1, 3, 17, 10, 8, 9, 8, 3, 2, 0, 0, 0, 0}, uint8(5))
	f.Fuzz(func(t *testing.T, data []byte, flags uint8) {
		h, o := arbitrary(data, flags), checker.Options{StrictReads: flags&4 != 0}
		swept := checker.Check(h, o)
		o.Linearizability = checker.Porcupine
		require.Equal(t, swept, checker.Check(h, o))
		for _, a := range swept.Anomalies {
			if a.Kind == checker.NotLinearizable && a.Offset != history.NoOffset {
				require.NoError(t, checker.Draw(io.Discard, h, o, a))
			}
		}
	})
}
