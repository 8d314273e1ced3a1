package segment

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Tail follows a segment file that its owner appends to, truncates or deletes.
type Tail struct {
	path string
	seen []mark
	stat fs.FileInfo
	torn bool // the last poll met a corrupt batch
}

// mark recognises a batch by its offset, length, leader epoch and checksum.
type mark struct {
	start, end int64
	header     [checksumEnd]byte
}

// NewTail returns a Tail of a file that need not exist yet.
func NewTail(path string) *Tail { return &Tail{path: path} }

// Poll returns how many of the batches seen so far are still there, and those
// that now follow them.
func (t *Tail) Poll() (kept int, added []Batch, err error) {
	stat, err := os.Stat(t.path)
	if err == nil && t.stat != nil && stat.Size() == t.stat.Size() && stat.ModTime().Equal(t.stat.ModTime()) {
		return len(t.seen), nil, nil
	}
	file, err := os.Open(t.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		t.seen, t.stat = nil, nil
		return 0, nil, nil
	} else if err != nil {
		return 0, nil, err
	}
	defer func() { _ = file.Close() }()
	t.stat = stat

	for kept = len(t.seen); kept > 0; kept-- {
		var header [checksumEnd]byte
		last := t.seen[kept-1]
		if _, err := file.ReadAt(header[:], last.start); err == nil && header == last.header {
			break
		} else if err != nil && !errors.Is(err, io.EOF) {
			return 0, nil, err
		}
	}
	t.seen = t.seen[:kept]
	position := t.Size(kept)
	if _, err := file.Seek(position, io.SeekStart); err != nil {
		return 0, nil, err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return 0, nil, err
	}
	added, err = Parse(data)
	// A read can straddle a truncation and the next write, but not twice running.
	if t.torn = errors.Is(err, errCorrupt) && !t.torn; t.torn {
		t.stat = nil
	} else if err != nil {
		return 0, nil, fmt.Errorf("%s: %w", t.path, err)
	}
	for _, batch := range added {
		end := position + int64(len(batch.Raw))
		t.seen = append(t.seen, mark{position, end, [checksumEnd]byte(batch.Raw)})
		position = end
	}
	return kept, added, nil
}

// Size returns the length in bytes of the first n batches.
func (t *Tail) Size(n int) int64 {
	if n == 0 {
		return 0
	}
	return t.seen[n-1].end
}
