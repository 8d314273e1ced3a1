// Package toggle holds the switches that an overlay puts in a package. Shipped code never imports it.
package toggle

import (
	"cmp"
	"os"
	"strconv"
)

const (
	// Variable names the environment variable that holds the active switch. Without it, none is.
	Variable = "ACKCHECK_MUTANT"
	// Limit is above every switch's number. Numbers start at 1.
	Limit = 1 << 14
)

var (
	active, _ = strconv.Atoi(os.Getenv(Variable))
	// reached has no lock, as its elements are only ever set.
	reached [Limit]bool
)

// Reached lists the switches that have been asked.
func Reached() []int {
	var numbers []int
	for n, asked := range &reached {
		if asked {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// On reports whether switch n is the active one.
func On(n int) bool {
	reached[n] = true
	return n == active
}

// Less is a < b, or a <= b when on.
func Less[T cmp.Ordered](n int, a, b T) bool { return On(n) && a == b || a < b }

// Greater is a > b, or a >= b when on.
func Greater[T cmp.Ordered](n int, a, b T) bool { return Less(n, b, a) }

// AtLeast is a >= b, or a > b when on.
func AtLeast[T cmp.Ordered](n int, a, b T) bool { return !Less(n, a, b) }

// AtMost is a <= b, or a < b when on.
func AtMost[T cmp.Ordered](n int, a, b T) bool { return !Less(n, b, a) }

// Min is min, or max when on.
func Min[T cmp.Ordered](n int, a, b T) T {
	if On(n) {
		return max(a, b)
	}
	return min(a, b)
}

// Max is max, or min when on.
func Max[T cmp.Ordered](n int, a, b T) T {
	if On(n) {
		return min(a, b)
	}
	return max(a, b)
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// PlusOne is a + b, where one of them is the 1 that it leaves out when on.
func PlusOne[T integer](n int, a, b T) T {
	if On(n) {
		return a + b - 1
	}
	return a + b
}

// MinusOne is a - one, or a when on.
func MinusOne[T integer](n int, a, one T) T {
	if On(n) {
		return a
	}
	return a - one
}
