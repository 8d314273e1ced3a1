package sim_test

import (
	"container/list"
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/scenario"
)

// nest holds a number behind every kind of reference.
type nest struct {
	pointer *int
	slice   []int
	table   map[string][]int
	boxed   any
	array   [1]*int
	deep    []*struct{ names []string }
	queue   *list.List
	self    *nest
}

func newNest() *nest {
	n := &nest{
		pointer: new(1), slice: []int{1}, table: map[string][]int{"a": {1}}, boxed: struct{ p *int }{new(1)},
		array: [1]*int{new(1)}, deep: []*struct{ names []string }{{[]string{"a"}}, nil}, queue: list.New(),
	}
	n.queue.PushBack(1)
	n.self = n
	return n
}

func (n *nest) scribble() {
	*n.pointer, n.slice[0], n.table["a"][0], n.table["b"] = 2, 2, 2, nil
	*n.boxed.(struct{ p *int }).p, *n.array[0], n.deep[0].names[0] = 2, 2, "b"
	n.queue.Front().Value = 2
	n.self.slice = nil
}

func TestAChangeInPlaceNeverReachesTheDisk(t *testing.T) {
	lives := 0
	r := open(t, 1, func(e *env) step {
		cell, log, flat := sim.OpenCell[*nest](e.Disk(), "cell"), sim.OpenLog[*nest](e.Disk(), "log"), sim.OpenLog[int](e.Disk(), "flat")
		if e.ID() != 1 {
			return func(*event) {}
		}
		if lives++; lives == 1 {
			mine := newNest()
			cell.Set(mine)
			log.Append(mine)
			flat.Append(1)
			mine.scribble()
		}
		assert.Equal(t, newNest(), cell.Get())
		assert.Equal(t, []*nest{newNest()}, log.Entries())
		assert.Equal(t, []int{1}, flat.Entries())
		assert.Nil(t, cell.Get().queue.Front().Next())
		cell.Get().scribble()
		log.Entries()[0].scribble()
		flat.Entries()[0] = 2
		return func(*event) {}
	})
	r.suffer(onFirst(scenario.Kill), time.Second)
	assert.Equal(t, 2, lives)
}

type receiver func(*sim.Event[any])

func (f receiver) Step(ev *sim.Event[any]) { f(ev) }

// deliver has server 1 send, and returns what server 2 got.
func deliver(t *testing.T, datagrams bool, send func(*sim.Env[any])) (got []any, err error) {
	system := sim.System[any]{Hazards: cluster.Hazards{Datagrams: datagrams}, Server: func(e *sim.Env[any]) sim.Node[any] {
		if e.ID() == 1 {
			send(e)
		}
		return receiver(func(ev *sim.Event[any]) { got = append(got, ev.Message) })
	}}
	c, err := sim.New(system).Open(t.Context(), cluster.Setup{Scenario: &scenario.Scenario{Settings: scenario.DefaultSettings()}})
	if err == nil {
		err = c.Close()
	}
	return got, err
}

func TestAMessageSharesNoMemoryWithItsSender(t *testing.T) {
	for _, datagrams := range []bool{false, true} {
		mine := newNest()
		got, err := deliver(t, datagrams, func(e *sim.Env[any]) { e.Send(2, mine) })
		require.NoError(t, err)
		mine.scribble()
		assert.Equal(t, []any{newNest()}, got)
	}
}

func TestWhatIsComparedByAddressStaysEqual(t *testing.T) {
	type message struct {
		err  error
		at   time.Time
		peer netip.Addr
		call *sim.Call
	}
	sent := any(message{err: io.EOF, at: time.Unix(1, 0), peer: netip.IPv6Loopback(), call: &sim.Call{}})
	got, err := deliver(t, false, func(e *sim.Env[any]) { e.Send(2, sent) })
	require.NoError(t, err)
	assert.True(t, got[0] == sent)
}

func TestWhatCannotBeCopiedIsAFinding(t *testing.T) {
	_, err := deliver(t, false, func(e *sim.Env[any]) { e.Send(2, func() {}) })
	assert.ErrorContains(t, err, "put a func() in a message or on its disk")
	_, err = deliver(t, false, func(e *sim.Env[any]) { sim.OpenCell[chan int](e.Disk(), "cell").Set(make(chan int)) })
	assert.ErrorContains(t, err, "put a chan int in a message or on its disk")
}
