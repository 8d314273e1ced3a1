package segment

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

// batchOf gives a batch of one record any records section, with a length and a checksum that fit.
func batchOf(codec byte, records []byte) []byte {
	raw := slices.Concat(Encode(nil)[:headerSize], records)
	raw[checksumEnd+1] = codec
	binary.BigEndian.PutUint32(raw[lengthEnd-4:], uint32(len(raw)-lengthEnd))
	seal(raw)
	return raw
}

var compressions = []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}

func compress(t testing.TB, codec kgo.CompressionCodec, payload []byte) (byte, []byte) {
	compressor, err := kgo.DefaultCompressor(codec)
	require.NoError(t, err)
	data, used := compressor.Compress(new(bytes.Buffer), Encode(payload)[headerSize:])
	return byte(used), data
}

func TestABatchMayInflateOnlyToTheLimit(t *testing.T) {
	for _, codec := range compressions {
		batches, err := Parse(batchOf(compress(t, codec, make([]byte, 1<<20))))
		require.NoError(t, err)
		assert.Len(t, batches[0].Values[0], 1<<20)
		_, err = Parse(batchOf(compress(t, codec, make([]byte, MaxInflated))))
		assert.Error(t, err)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(byte(0), Encode([]byte("x"))[headerSize:])
	for _, codec := range compressions {
		bits, records := compress(f, codec, bytes.Repeat([]byte("ab"), 100))
		f.Add(bits, records)
	}
	f.Fuzz(func(t *testing.T, codec byte, records []byte) {
		if batches, err := Parse(batchOf(codec&compressionBits, records)); err == nil {
			assert.Len(t, batches[0].Values, 1)
		}
	})
}
