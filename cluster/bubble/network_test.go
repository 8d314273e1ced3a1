package bubble_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/cluster/bubble"
	"github.com/ackcheck/ackcheck/scenario"
)

const port = 7000

func serve(host *bubble.Host, handle func(net.Conn)) {
	listener, _ := host.Listen(port)
	host.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			host.Go(func() { handle(conn) })
		}
	})
}

func echo(conn net.Conn) {
	_, _ = io.Copy(conn, conn)
	_ = conn.Close()
}

// between has server 2 dial an echo on server 3, and talk.
func between(t *testing.T, steps string, talk func(*bubble.Host, net.Conn)) {
	talked := false
	play(t, with(func(host *bubble.Host) {
		switch {
		case host.ID() == 3:
			serve(host, echo)
		case host.ID() == 2 && !talked:
			talked = true
			host.Go(func() {
				conn, err := host.Dial(host.Context(), "tcp", host.Address(3, port))
				if assert.NoError(t, err) {
					talk(host, conn)
				}
			})
		}
	}), steps+"{send: a, after: 30s}")
	require.True(t, talked)
}

func TestWhatAFaultDoesToAConnection(t *testing.T) {
	for _, test := range []struct {
		fault       string
		want        error
		least, most time.Duration
	}{
		{"{cut: 1, for: 6s", nil, 0, 1},
		{"{stall: 3, for: 6s", nil, 4, 6},
		{"{slow: 3, delay: 1s, for: 20s", nil, 2, 3},
		{"{cut: 3, for: 6s", syscall.ECONNRESET, 4, 6},
		{"{cut: 3, direction: out, for: 20s", os.ErrDeadlineExceeded, 10, 10},
		{"{reset: 3", syscall.ECONNRESET, 0, 0},
		{"{kill: 3, for: 20s", syscall.ECONNRESET, 0, 0},
		{"{power-loss: 3, for: 20s", os.ErrDeadlineExceeded, 10, 10},
	} {
		between(t, test.fault+", after: 1s}, ", func(_ *bubble.Host, conn net.Conn) {
			time.Sleep(2 * time.Second)
			began := time.Now()
			_ = conn.SetDeadline(began.Add(10 * time.Second))
			_, err := conn.Write([]byte("x"))
			if err == nil {
				_, err = conn.Read(make([]byte, 1))
			}
			assert.ErrorIs(t, err, test.want, test.fault)
			assert.WithinRange(t, time.Now(), began.Add(test.least*time.Second), began.Add(test.most*time.Second), test.fault)
		})
	}
}

func TestSocketsFailAsRealOnesDo(t *testing.T) {
	between(t, "", func(host *bubble.Host, conn net.Conn) {
		ctx := host.Context()
		_, err := host.Dial(ctx, "tcp", host.Address(3, port+1))
		assert.ErrorIs(t, err, syscall.ECONNREFUSED)
		for _, to := range []string{"", "server-3.invalid", host.Address(0, port), host.Address(4, port), host.Address(3, port) + "x"} {
			_, err = host.Dial(ctx, "tcp", to)
			assert.ErrorContains(t, err, "no TCP address of this cluster")
		}

		listener, _ := host.Listen(port)
		_, err = host.Listen(port)
		assert.ErrorIs(t, err, syscall.EADDRINUSE)
		near, err := host.Dial(ctx, "tcp", listener.Addr().String())
		assert.NoError(t, err)
		_, _ = near.Write([]byte("bye"))
		assert.NoError(t, near.Close())
		far, _ := listener.Accept()
		assert.Equal(t, near.LocalAddr(), far.RemoteAddr())
		text, err := io.ReadAll(far)
		assert.NoError(t, err)
		assert.Equal(t, "bye", string(text))
		assert.NoError(t, listener.Close())
		_, err = host.Dial(ctx, "tcp", listener.Addr().String())
		assert.ErrorIs(t, err, syscall.ECONNREFUSED)

		time.AfterFunc(time.Second, func() { _ = conn.Close() })
		_, err = conn.Read(make([]byte, 1))
		assert.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestADeadServerCannotTouchTheNetwork(t *testing.T) {
	var lives, accepted, heard, reached atomic.Int32
	play(t, with(func(host *bubble.Host) {
		if host.ID() == 3 {
			serve(host, func(conn net.Conn) {
				accepted.Add(1)
				n, _ := io.Copy(io.Discard, conn)
				heard.Add(int32(n))
			})
			host.Go(func() {
				sleep(host, 30*time.Second)
				_, _ = host.Dial(host.Context(), "tcp", host.Address(2, port))
			})
		}
		if host.ID() != 2 {
			return
		}
		life := lives.Add(1)
		serve(host, func(net.Conn) { reached.Store(life) })
		if life > 1 {
			return
		}
		host.Go(func() {
			conn, _ := host.Dial(host.Context(), "tcp", host.Address(3, port))
			_, _ = conn.Write([]byte("1"))
			time.Sleep(2 * time.Second)
			_ = host.Disk().Open("f").Sync() // The disk is slow, so this ends with the kill, before any socket is closed.
			for range 40 {
				_, _ = conn.Write([]byte("ghost"))
				time.Sleep(time.Second)
			}
			_, err := host.Dial(context.Background(), "tcp", host.Address(3, port))
			assert.Error(t, err)
			_, err = host.Listen(port + 1)
			assert.Error(t, err)
		})
	}), "{slow-disk: 2, delay: 1m, for: 3s}, {kill: 2, after: 4s, for: 1s}, {send: a, after: 50s}")
	assert.EqualValues(t, 1, accepted.Load())
	assert.EqualValues(t, 1, heard.Load())
	assert.EqualValues(t, 2, reached.Load())
}

// Each server counts to the next, and panics if a count that it hears skips or repeats.
func TestAStreamHasNoGapsUnderAnyFault(t *testing.T) {
	var streams, counts atomic.Int64
	system := with(func(host *bubble.Host) {
		serve(host, func(conn net.Conn) {
			streams.Add(1)
			for want, got := uint32(0), uint32(0); binary.Read(conn, binary.BigEndian, &got) == nil; want++ {
				if counts.Add(1); got != want {
					panic("a gap")
				}
			}
		})
		host.Go(func() {
			for sleep(host, 300*time.Millisecond) {
				conn, err := host.Dial(host.Context(), "tcp", host.Address(host.ID()%host.Servers()+1, port))
				for n := uint32(0); err == nil && sleep(host, 300*time.Millisecond); n++ {
					err = binary.Write(conn, binary.BigEndian, n)
				}
			}
		})
	})
	const runs = 100
	template := scenario.Scenario{Settings: scenario.DefaultSettings(), Faults: scenario.Outage}
	report, err := ackcheck.Search(t.Context(), bubble.New(system), []scenario.Scenario{template},
		ackcheck.SearchOptions{Options: ackcheck.Options{Promise: everything}, Runs: runs, Jobs: 1})
	require.NoError(t, err)
	assert.Nil(t, report.Cells[0].Counterexample)
	assert.Greater(t, streams.Load(), int64(3*runs+20), "faults should have broken some")
	assert.Greater(t, counts.Load(), 10*streams.Load())
}

func TestNetHTTPRunsOnIt(t *testing.T) {
	var answer string
	play(t, with(func(host *bubble.Host) {
		listener, _ := host.Listen(80)
		host.Go(func() {
			_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host) }))
		})
		client := http.Client{Transport: &http.Transport{DialContext: host.Dial}}
		if host.ID() == 2 {
			if response, err := client.Get("http://" + host.Address(3, 80)); assert.NoError(t, err) {
				text, _ := io.ReadAll(response.Body)
				answer = string(text)
			}
		}
	}), "{send: a, after: 5s}")
	assert.Equal(t, "server-3.invalid:80", answer)
}
