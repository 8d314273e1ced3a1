package metalog

import (
	"bytes"
	"path/filepath"

	"github.com/ackcheck/ackcheck/internal/broker/segment"
)

// quorum is the copies of the metadata log that the controllers hold.
type quorum []*replica

type replica struct {
	tail    *segment.Tail
	batches []segment.Batch
}

func followQuorum(dirs []string) quorum {
	var q quorum
	for _, dir := range dirs {
		q = append(q, &replica{tail: segment.NewTail(filepath.Join(dir, "__cluster_metadata-0", segment.FirstFile))})
	}
	return q
}

// poll reports whether any copy has gained a batch.
func (q quorum) poll() (grew bool, err error) {
	for _, r := range q {
		kept, added, err := r.tail.Poll()
		if err != nil {
			return false, err
		}
		r.batches, grew = append(r.batches[:kept], added...), grew || len(added) > 0
	}
	return grew, nil
}

// committed returns the nth batch if a majority holds it, and otherwise nil.
func (q quorum) committed(n int) *segment.Batch {
	for _, r := range q {
		holders := 0
		for _, other := range q {
			if n < len(r.batches) && n < len(other.batches) && bytes.Equal(r.batches[n].Raw, other.batches[n].Raw) {
				holders++
			}
		}
		if 2*holders > len(q) {
			return &r.batches[n]
		}
	}
	return nil
}

// overruled returns the first of some batches that a majority now has another in place of, or -1.
func (q quorum) overruled(applied []segment.Batch) int {
	for n := range applied {
		if now := q.committed(n); now != nil && !bytes.Equal(now.Raw, applied[n].Raw) {
			return n
		}
	}
	return -1
}
