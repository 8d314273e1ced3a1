package client

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLaneHoldsSendsBehindAnExpiredOne(t *testing.T) {
	var l lane
	var produced []string
	add := func(name string) (*parcel, context.CancelFunc) {
		ctx, expire := context.WithCancel(t.Context())
		p := &parcel{ctx: ctx, produce: func() { produced = append(produced, name) }}
		l.add(p)
		return p, expire
	}
	first, expire := add("first")
	add("second")
	expire()
	add("third")
	_, expire = add("expires while it waits")
	expire()
	add("fourth")
	assert.Equal(t, []string{"first", "second"}, produced)
	l.returned(first)
	assert.Equal(t, []string{"first", "second", "third", "fourth"}, produced)
}
