package sim

import (
	"math/bits"
	"slices"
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

// keyAt is the first key at or after a time. No time is negative, and unsigned division is quicker.
func keyAt(at time.Duration) key { return key(at+tick-1) / key(tick) << payloadBits }

func parcelKey(at time.Duration, index int32) key { return keyAt(at) | key(index) }

func timerKey(at time.Duration, node NodeID, id TimerID) key {
	return keyAt(at) | timerBit | key(node)<<16 | key(id)
}

func (k key) time() time.Duration { return time.Duration(k>>payloadBits) * tick }
func (k key) isTimer() bool       { return k&timerBit != 0 }
func (k key) parcel() int32       { return int32(k & (timerBit - 1)) }
func (k key) node() NodeID        { return NodeID(k >> 16 & 0x7f) }
func (k key) timer() TimerID      { return TimerID(k) }

// ceil rounds up to the queue's resolution.
func ceil(t time.Duration) time.Duration { return time.Duration(uint64(t+tick-1)/uint64(tick)) * tick }

// queue holds the pending keys. Most are messages, due before nearly all the
// rest, so a short sorted list takes them in and gives them out in a step or two.
type queue struct {
	// near holds the earliest keys, latest first. It is never empty, as noKey is always queued.
	near []key
	// far holds what does not fit, which keeps a large world from being slow.
	far heap
}

const (
	nearKeys = 64
	// noKey is later than any event.
	noKey = ^key(0)
)

// emptied returns a queue with no events, in the same memory.
func (q *queue) emptied() queue { return queue{near: append(q.near[:0], noKey), far: q.far[:0]} }

// first returns the earliest key.
func (q *queue) first() key { return q.near[len(q.near)-1] }

func (q *queue) push(k key) {
	if len(q.near) == nearKeys {
		q.spill()
	}
	if k > q.near[0] {
		q.far.push(k)
		return
	}
	q.near = append(q.near, k)
	near := q.near
	i := len(near) - 1
	for ; i > 0 && near[i-1] < k; i-- {
		near[i] = near[i-1]
	}
	near[i] = k
}

// spill moves the later half of near to far.
func (q *queue) spill() {
	for _, k := range q.near[:nearKeys/2] {
		q.far.push(k)
	}
	q.near = slices.Delete(q.near, 0, nearKeys/2)
}

// dropFirst removes the earliest key.
func (q *queue) dropFirst() {
	q.near = q.near[:len(q.near)-1]
	if len(q.near) == 0 {
		q.refill()
	}
}

func (q *queue) refill() {
	for len(q.far) > 0 && len(q.near) < nearKeys/2 {
		q.near = append(q.near, q.far.pop())
	}
	slices.Reverse(q.near)
}

// rekey replaces every key, earliest first, with what f makes of it.
func (q *queue) rekey(f func(key) key) {
	q.far = append(q.far, q.near...)
	all := q.far
	slices.Sort(all)
	for i, k := range all[:len(all)-1] { // The last is noKey.
		all[i] = f(k)
	}
	slices.Sort(all)
	n := min(len(all), nearKeys)
	q.near = append(q.near[:0], all[:n]...)
	slices.Reverse(q.near)
	q.far = slices.Delete(all, 0, n) // A sorted slice is a heap.
}

// heap is a binary min-heap of keys.
type heap []key

func (q *heap) push(k key) {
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

func (q *heap) pop() key {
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
