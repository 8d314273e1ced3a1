package yamltree_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

func TestOwnKeysAndEarlierMergesWin(t *testing.T) {
	roots, err := yamltree.Parse("---\n---\n- &a {x: a, y: a}\n- &b {y: b, z: b}\n- {<<: [*a, *b], x: own}\n")
	require.Nil(t, err)
	require.Len(t, roots, 1)
	var got []string
	for _, p := range yamltree.Pairs(roots[0].Content[2]) {
		got = append(got, p.Key.Value+"="+p.Value.Value)
	}
	assert.Equal(t, []string{"x=own", "y=a", "z=b"}, got)
}

func TestErrorsQuoteNothingFromTheText(t *testing.T) {
	_, err := yamltree.Parse("password: *hunter2\n")
	require.NotNil(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
	assert.Contains(t, err.Error(), "unknown anchor")
}
