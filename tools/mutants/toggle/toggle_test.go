package toggle

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheActiveSwitchChangesItsOperator(t *testing.T) {
	const on, off = 1, 2
	active = on
	for a := range 3 {
		const b = 1
		assert.Equal(t, []bool{a < b, a <= b, a > b, a >= b}, []bool{Less(off, a, b), AtMost(off, a, b), Greater(off, a, b), AtLeast(off, a, b)})
		assert.Equal(t, []bool{a <= b, a < b, a >= b, a > b}, []bool{Less(on, a, b), AtMost(on, a, b), Greater(on, a, b), AtLeast(on, a, b)})
		assert.Equal(t, []int{min(a, b), max(a, b), a + 1, a - 1}, []int{Min(off, a, b), Max(off, a, b), PlusOne(off, a, 1), MinusOne(off, a, 1)})
		assert.Equal(t, []int{max(a, b), min(a, b), a, a}, []int{Min(on, a, b), Max(on, a, b), PlusOne(on, 1, a), MinusOne(on, a, 1)})
	}
	assert.Equal(t, []int{on, off}, Reached())
}
