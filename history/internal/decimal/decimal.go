// Package decimal parses the integers that fill history files, at several times the speed of strconv.
package decimal

import "strconv"

// Parse returns the value of a decimal integer, and whether text is one that fits 64 bits.
func Parse(text []byte) (n int64, ok bool) {
	const safeDigits = 18
	for _, c := range text {
		if c-'0' > 9 || len(text) > safeDigits {
			n, err := strconv.ParseInt(string(text), 10, 64)
			return n, err == nil
		}
		n = n*10 + int64(c-'0')
	}
	return n, len(text) > 0
}
