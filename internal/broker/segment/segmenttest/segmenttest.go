// Package segmenttest writes record batches for tests.
package segmenttest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/segment"
)

// Batch returns a stored batch of the given payloads.
func Batch(base history.Offset, epoch history.LeaderEpoch, payloads ...[]byte) []byte {
	return segment.AppendStored(nil, segment.Encode(payloads...), base, epoch)
}

// Values returns a stored batch of ackcheck's values.
func Values(base history.Offset, epoch history.LeaderEpoch, values ...history.Value) []byte {
	payloads := make([][]byte, len(values))
	for i, v := range values {
		payloads[i] = segment.Payload(v, 20)
	}
	return Batch(base, epoch, payloads...)
}

// Append adds bytes to the first segment in dir, and returns the file's path.
func Append(t testing.TB, dir string, data []byte) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o700))
	path := filepath.Join(dir, segment.FirstFile)
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	_, err = file.Write(data)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	return path
}
