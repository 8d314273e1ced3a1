package bubble_test

import (
	"errors"
	"io"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/cluster/bubble"
)

// found plays steps while server 2 does something in its first life, and returns the file "f" as its last life finds it.
func found(t *testing.T, steps string, first func(*bubble.Host, *bubble.File)) (text string) {
	lives := 0
	play(t, with(func(host *bubble.Host) {
		if host.ID() != 2 {
			return
		}
		file := host.Disk().Open("f")
		if lives++; lives == 1 {
			host.Go(func() { first(host, file) })
		} else if sleep(host, 5*time.Second) {
			text = string(file.Bytes())
		}
	}), steps+", {send: a, after: 40s}")
	return text
}

func write(f *bubble.File, text string) { _, _ = io.WriteString(f, text) }

func TestWhatAFaultLeavesOfAFile(t *testing.T) {
	appends := func(_ *bubble.Host, f *bubble.File) {
		write(f, "safe")
		_ = f.Sync()
		write(f, "1234")
	}
	rewrites := func(_ *bubble.Host, f *bubble.File) {
		write(f, "safe")
		_ = f.Sync()
		_ = f.Truncate(2)
		_, _ = f.WriteAt([]byte("X"), 0)
	}
	overtakes := func(_ *bubble.Host, f *bubble.File) {
		write(f, "safe")
		time.AfterFunc(time.Microsecond, func() { write(f, "late") })
		_ = f.Sync()
	}
	slowly := func(host *bubble.Host, f *bubble.File) {
		sleep(host, 2*time.Second)
		write(f, "safe")
		_ = f.Sync()
	}
	renames := func(host *bubble.Host, _ *bubble.File) {
		write(host.Disk().Open("new"), "unsynced")
		_ = host.Disk().Rename("new", "f")
	}
	for _, test := range []struct {
		do          func(*bubble.Host, *bubble.File)
		steps, want string
	}{
		{appends, "{kill: 2, after: 1s, for: 1s}", "safe1234"},
		{appends, "{power-loss: 2, after: 1m, for: 1s}", "safe"},
		{appends, "{power-loss: 2, after: 1s, for: 1s, keep: 50%}", "safe12"},
		{appends, "{kill: 2, after: 1s}, {power-loss: 2, after: 1s, for: 1s}", "safe"},
		{appends, "{stop: 2, after: 1s}, {power-loss: 2, after: 1s, for: 1s}", "safe1234"},
		{appends, "{wipe: 2, after: 1s, for: 1s}", ""},
		{rewrites, "{kill: 2, after: 1s, for: 1s}", "Xa"},
		{rewrites, "{power-loss: 2, after: 1s, for: 1s}", "safe"},
		{rewrites, "{power-loss: 2, after: 1s, for: 1s, keep: 50%}", "sa"},
		{overtakes, "{power-loss: 2, after: 1s, for: 1s}", "safe"},
		{slowly, "{power-loss: 2, after: 4s, for: 1s}", "safe"},
		{slowly, "{slow-disk: 2, delay: 5s, for: 6s}, {power-loss: 2, after: 4s, for: 1s}", ""},
		{renames, "{kill: 2, after: 1s, for: 1s}", "unsynced"},
		{renames, "{power-loss: 2, after: 1s, for: 1s}", ""},
	} {
		assert.Equal(t, test.want, found(t, test.steps, test.do), test.steps)
	}
}

func TestADeadServerCannotTouchTheDisk(t *testing.T) {
	text := found(t, "{kill: 2, after: 1s, for: 1s}", func(host *bubble.Host, f *bubble.File) {
		write(f, "mine")
		<-host.Context().Done()
		for range 30 { // until well into the next life
			write(f, "ghost")
			assert.NoError(t, errors.Join(f.Sync(), host.Disk().Open("f").Truncate(1), host.Disk().Remove("f")))
			time.Sleep(time.Second)
		}
	})
	assert.Equal(t, "mine", text)
}

func TestFilesRefuseNonsense(t *testing.T) {
	found(t, "{kill: 2, after: 1s, for: 1s}", func(host *bubble.Host, f *bubble.File) {
		_, err := f.WriteAt([]byte("x"), 1<<62)
		assert.Error(t, err)
		assert.Error(t, f.Truncate(-1))
		assert.ErrorIs(t, host.Disk().Rename("none", "f"), fs.ErrNotExist)
		assert.ErrorIs(t, host.Disk().Remove("none"), fs.ErrNotExist)

		_, _ = f.WriteAt([]byte("x"), 2)
		buf := make([]byte, 4)
		n, err := f.ReadAt(buf, 0)
		assert.Equal(t, "\x00\x00x", string(buf[:n]))
		assert.Equal(t, io.EOF, err)
		assert.Contains(t, host.Disk().Names(), "f")
	})
}
