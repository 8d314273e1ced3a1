package segment

import (
	"bytes"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// MaxInflated is the most that a batch may hold once it is decompressed.
const MaxInflated = 64 << 20

// codecs is indexed by a batch's compression bits.
var codecs = [...]string{"none", "gzip", "snappy", "lz4", "zstd"}

// ErrTooLarge says that a batch is past MaxInflated.
var ErrTooLarge = fmt.Errorf("a record batch holds more than %d MiB", MaxInflated>>20)

func inflate(codec string, data []byte) ([]byte, error) {
	switch codec {
	case "gzip":
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return readBounded(r)
	case "snappy": // Its format cannot grow by more than this.
		return xerial.DecodeCapped(make([]byte, 0, min(32*len(data), MaxInflated)), data)
	case "lz4":
		return readBounded(lz4.NewReader(bytes.NewReader(data)))
	case "zstd":
		r, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderMaxMemory(MaxInflated), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return readBounded(r)
	default:
		return data, nil
	}
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxInflated+1))
	if len(data) > MaxInflated {
		return nil, ErrTooLarge
	}
	return data, err
}
