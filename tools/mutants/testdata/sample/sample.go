// Package sample has a mutant for each fate.
package sample

func halvings(n int) (count int) {
	for n > 1 {
		n /= 2
		count++
	}
	return count
}

func last(list []int) int { return list[len(list)-1] }

func larger(a, b int) int {
	if a > b {
		return a
	}
	return b
}

func untested(n int) int { return n + 1 }
