// Package english words numbers for messages.
package english

import "fmt"

// Count returns "1 run" or "1,024 runs".
func Count[N int | int64](n N, noun string) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n == 1 {
		return digits + " " + noun
	}
	return digits + " " + noun + "s"
}
