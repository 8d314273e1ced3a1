package sim

import (
	"math/bits"
	"time"
)

// A key is a whole pending event in one word, so that the queue compares and
// moves nothing else: 40 bits of microseconds, then either a parcel's index or
// a node and its timer. The low bits also break ties, the same way every time.
type key uint64

const (
	payloadBits     = 24
	timerBit    key = 1 << 23
	tick            = time.Microsecond
)

func parcelKey(at time.Duration, index int32) key { return key(at/tick)<<payloadBits | key(index) }

func timerKey(at time.Duration, node NodeID, id TimerID) key {
	return key(at/tick)<<payloadBits | timerBit | key(node)<<16 | key(id)
}

func (k key) time() time.Duration { return time.Duration(k>>payloadBits) * tick }
func (k key) isTimer() bool       { return k&timerBit != 0 }
func (k key) parcel() int32       { return int32(k & (timerBit - 1)) }
func (k key) node() NodeID        { return NodeID(k >> 16 & 0x7f) }
func (k key) timer() TimerID      { return TimerID(k) }

// ceil rounds up to the queue's resolution.
func ceil(t time.Duration) time.Duration { return (t + tick - 1) / tick * tick }

// queue is a binary min-heap of keys.
type queue []key

func (q *queue) push(k key) {
	*q = append(*q, k)
	h := *q
	i := len(h) - 1
	for i > 0 {
		parent := (i - 1) / 2
		if h[parent] <= k {
			break
		}
		h[i] = h[parent]
		i = parent
	}
	h[i] = k
}

func (q *queue) pop() key {
	h := *q
	top, last := h[0], h[len(h)-1]
	h = h[:len(h)-1]
	*q = h
	i := 0
	for child := 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) {
			// Which child is less is a coin toss, so take the borrow and spare a mispredicted branch.
			_, less := bits.Sub64(uint64(h[child+1]), uint64(h[child]), 0)
			child += int(less)
		}
		if last <= h[child] {
			break
		}
		h[i] = h[child]
		i = child
	}
	if len(h) > 0 {
		h[i] = last
	}
	return top
}
