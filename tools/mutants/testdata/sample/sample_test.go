package sample

import "fmt"

func Example() {
	fmt.Println(halvings(8), last([]int{1, 2}), larger(2, 1))
	// Output: 3 2 2
}
