package checker

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeysThatCollideKeepTheirNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	keys := make([]int64, 100)
	var numbers table
	numbers.reset(len(keys))
	for i := range keys {
		keys[i] = r.Int64()
		numbers.add(keys[i])
	}
	assert.NotEmpty(t, numbers.overflow)
	for i, key := range keys {
		id, added := numbers.add(key)
		assert.Equal(t, int32(i), id)
		assert.False(t, added)
		if _, collided := numbers.overflow[key]; collided {
			id = -1
		}
		assert.Equal(t, id, numbers.peek(key))
	}
}
