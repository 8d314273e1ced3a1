package mend_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/internal/search/mend"
)

func TestAMendIsTheFewestChangesAndThenTheCheapest(t *testing.T) {
	changes := []string{"acks", "unclean", "min ISR", "fsync"}
	for name, c := range map[string]struct {
		enough [][]string
		want   []string
	}{
		"one dear change beats two cheap ones": {[][]string{{"acks", "unclean"}, {"fsync"}}, []string{"fsync"}},
		"the dearest change decides":           {[][]string{{"acks", "fsync"}, {"unclean", "min ISR"}}, []string{"unclean", "min ISR"}},
		"it takes them all":                    {[][]string{changes}, changes},
		"none is needed":                       {[][]string{nil, {"acks"}}, nil},
		"none will do":                         {nil, nil},
	} {
		got, found := mend.Fewest(changes, func(set []string) bool {
			return slices.ContainsFunc(c.enough, func(enough []string) bool { return slices.Equal(enough, set) })
		})
		assert.Equal(t, c.want, got, name)
		assert.Equal(t, c.enough != nil, found, name)
	}
}
