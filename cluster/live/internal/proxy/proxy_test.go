package proxy

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/internal/broker/wiretap"
	"github.com/ackcheck/ackcheck/scenario"
)

const (
	silence = 60 * time.Millisecond
	patient = 10 * time.Second
)

var one, two = scenario.Brokers(1), scenario.Brokers(2)

// stage is a node that echoes every frame, behind a proxy.
type stage struct {
	*Network
	t        *testing.T
	node     net.Listener
	address  string
	received chan []byte
	failures chan error
}

func newStage(t *testing.T, party scenario.Nodes) *stage {
	node, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(t, err)
	s := &stage{t: t, node: node, received: make(chan []byte, 100), failures: make(chan error, 1)}
	s.Network = New(Hooks{Failed: func(err error) { s.failures <- err }})
	s.address, err = s.Listen(party, node.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { s.Close(); _ = node.Close() })
	go func() {
		for conn, err := node.Accept(); err == nil; conn, err = node.Accept() {
			go func(conn net.Conn) {
				defer func() { _ = conn.Close() }()
				for frame, err := wiretap.ReadFrame(conn, maxFrame); err == nil; frame, err = wiretap.ReadFrame(conn, maxFrame) {
					s.received <- frame
					_, _ = conn.Write(frame)
				}
			}(conn)
		}
	}()
	return s
}

type caller struct {
	net.Conn
	t  *testing.T
	id string
}

func (s *stage) dial(id string) *caller {
	conn, err := net.Dial("tcp4", s.address)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	return &caller{conn, s.t, id}
}

func (c *caller) send(key kmsg.Key) []byte {
	frame := kmsg.NewRequestFormatter(kmsg.FormatterClientID(c.id)).AppendRequest(nil, key.Request(), 7)
	_, err := c.Write(frame)
	require.NoError(c.t, err)
	return frame
}

func (c *caller) receive(within time.Duration) ([]byte, error) {
	require.NoError(c.t, c.SetReadDeadline(time.Now().Add(within)))
	return wiretap.ReadFrame(c, maxFrame)
}

func (c *caller) expect(frame []byte) {
	c.t.Helper()
	got, err := c.receive(patient)
	require.NoError(c.t, err)
	assert.Equal(c.t, frame, got)
}

func (c *caller) expectError(within time.Duration, want error) {
	c.t.Helper()
	_, err := c.receive(within)
	assert.ErrorIs(c.t, err, want)
}

func TestCutDropsInSilenceAndCureResets(t *testing.T) {
	s := newStage(t, one)
	follower, idle, client, operator := s.dial("broker-2-fetcher-0"), s.dial("broker-2-fetcher-0"), s.dial(ClientID), s.dial(OperatorID)
	idle.expect(idle.send(kmsg.Fetch))
	s.Apply(1, Fault{Do: scenario.Cut, Target: one, Peer: two})
	s.Apply(2, Fault{Do: scenario.Cut, Target: two, Peer: one})
	follower.send(kmsg.Fetch)
	client.expect(client.send(kmsg.Produce))
	operator.expect(operator.send(kmsg.Fetch))
	follower.expectError(silence, os.ErrDeadlineExceeded)
	s.Cure(1)
	follower.expectError(silence, os.ErrDeadlineExceeded)
	s.Cure(2)
	follower.expectError(patient, io.EOF)
	idle.expect(idle.send(kmsg.Fetch))
	assert.Len(t, s.received, 4)
}

func TestOneWayCut(t *testing.T) {
	for direction, arrives := range map[scenario.Direction]bool{scenario.Outbound: true, scenario.Inbound: false} {
		s := newStage(t, one)
		s.Apply(1, Fault{Do: scenario.Cut, Target: one, Peer: scenario.Clients, Direction: direction})
		client := s.dial(ClientID)
		frame := client.send(kmsg.Produce)
		if arrives {
			assert.Equal(t, frame, <-s.received)
		}
		client.expectError(silence, os.ErrDeadlineExceeded)
		assert.Empty(t, s.received)
	}
}

func TestStallDeliversLateEvenAfterTheCallerLeft(t *testing.T) {
	s := newStage(t, one)
	s.Apply(1, Fault{Do: scenario.Stall, Target: scenario.Clients, Peer: one})
	stays, leaves := s.dial(ClientID), s.dial(ClientID)
	first, second := stays.send(kmsg.Produce), stays.send(kmsg.Fetch)
	late := leaves.send(kmsg.Metadata)
	require.NoError(t, leaves.Close())
	stays.expectError(silence, os.ErrDeadlineExceeded)
	assert.Empty(t, s.received)
	s.Cure(1)
	stays.expect(first)
	stays.expect(second)
	assert.ElementsMatch(t, [][]byte{first, second, late}, [][]byte{<-s.received, <-s.received, <-s.received})
}

func TestSlowDelaysEachWay(t *testing.T) {
	s := newStage(t, one)
	s.Apply(1, Fault{Do: scenario.Slow, Target: one, Peer: scenario.Clients, Delay: silence})
	client, began := s.dial(ClientID), time.Now()
	client.expect(client.send(kmsg.Produce))
	assert.GreaterOrEqual(t, time.Since(began), 2*silence)
}

func TestCuringASlowLinkReleasesWhatItDelayed(t *testing.T) {
	s := newStage(t, one)
	for id := range 2 {
		s.Apply(id, Fault{Do: scenario.Slow, Target: one, Peer: scenario.Clients, Delay: time.Hour})
	}
	client := s.dial(ClientID)
	first := client.send(kmsg.Produce)
	client.expectError(silence, os.ErrDeadlineExceeded)
	s.Cure(0)
	client.expectError(silence, os.ErrDeadlineExceeded)
	s.Cure(1)
	second := client.send(kmsg.Fetch)
	client.expect(first)
	client.expect(second)
}

func (s *stage) expectReceived(frame []byte) {
	s.t.Helper()
	select {
	case got := <-s.received:
		assert.Equal(s.t, frame, got)
	case <-time.After(patient):
		s.t.Fatal("the node received nothing")
	}
}

// strandOne has a client's request caught, and returns it.
func (s *stage) strandOne() []byte {
	s.Apply(1, Fault{Do: scenario.Strand, Target: scenario.Clients, Peer: one})
	client := s.dial(ClientID)
	client.expect(client.send(kmsg.ApiVersions))
	<-s.received
	old := client.send(kmsg.Produce)
	client.expectError(patient, io.EOF)
	return old
}

func TestAStrandedRequestArrivesAfterItsRetry(t *testing.T) {
	s := newStage(t, one)
	old := s.strandOne()
	s.Apply(2, Fault{Do: scenario.Reset, Target: scenario.Clients, Peer: one})
	again := s.dial(ClientID)
	retry := again.send(kmsg.Fetch)
	again.expect(retry)
	s.expectReceived(retry)
	s.Cure(1)
	s.expectReceived(old)
	again.expectError(silence, os.ErrDeadlineExceeded)
	again.expect(again.send(kmsg.Metadata))
	assert.Eventually(t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.links) == 1
	}, patient, time.Millisecond, "the old connection ends")
}

func TestAStrandedRequestMeetsTheFaultsAtItsCure(t *testing.T) {
	for _, do := range []scenario.Action{scenario.Stall, scenario.Slow, scenario.Cut} {
		s := newStage(t, one)
		old := s.strandOne()
		s.Apply(2, Fault{Do: do, Target: scenario.Clients, Peer: one, Delay: time.Hour})
		s.Cure(1)
		time.Sleep(4 * silence)
		assert.Empty(t, s.received, do)
		s.Cure(2)
		if do != scenario.Cut {
			s.expectReceived(old)
		}
		time.Sleep(silence)
		assert.Empty(t, s.received, do)
	}
}

func TestResetActsOnce(t *testing.T) {
	s := newStage(t, one)
	client, follower := s.dial(ClientID), s.dial("broker-2-fetcher-0")
	client.expect(client.send(kmsg.Produce))
	follower.expect(follower.send(kmsg.Fetch))
	s.Apply(1, Fault{Do: scenario.Reset, Target: one, Peer: scenario.Clients})
	client.expectError(patient, io.EOF)
	follower.expect(follower.send(kmsg.Fetch))
	again := s.dial(ClientID)
	again.expect(again.send(kmsg.Produce))
}

func TestTrafficNarrowsAFault(t *testing.T) {
	kinds := map[scenario.Traffic]struct {
		id  string
		key kmsg.Key
	}{
		scenario.Heartbeats: {"1", kmsg.BrokerHeartbeat},
		scenario.Proposals:  {"1", kmsg.AlterPartition},
		scenario.Metadata:   {"raft-client-1", kmsg.Fetch},
	}
	for cut := range kinds {
		s := newStage(t, scenario.Controller)
		s.Apply(1, Fault{Do: scenario.Cut, Target: one, Peer: scenario.Controller, Traffic: cut})
		for traffic, kind := range kinds {
			broker := s.dial(kind.id)
			if frame := broker.send(kind.key); traffic == cut {
				broker.expectError(silence, os.ErrDeadlineExceeded)
			} else {
				broker.expect(frame)
			}
		}
	}
}

func TestDeadNodeClosesOnlyThoseWhoCanReachIt(t *testing.T) {
	s := newStage(t, one)
	require.NoError(t, s.node.Close())
	s.Apply(1, Fault{Do: scenario.Cut, Target: one, Peer: two})
	client, follower := s.dial(ClientID), s.dial("broker-2-fetcher-0")
	client.send(kmsg.Produce)
	follower.send(kmsg.Fetch)
	client.expectError(patient, io.EOF)
	follower.expectError(silence, os.ErrDeadlineExceeded)
}

func TestUnknownCallerIsReported(t *testing.T) {
	s := newStage(t, one)
	s.dial("console-producer").send(kmsg.Produce)
	assert.ErrorContains(t, <-s.failures, `"console-producer" belongs to no known party`)
	assert.Empty(t, s.received)
}
