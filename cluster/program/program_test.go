//go:build unix

package program_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/program"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// The test binary is its own program: given "node", a file and answers, it plays a server.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "node" {
		playNode(os.Args[2], os.Args[3:])
		return
	}
	m.Run()
}

// playNode notes its own process and every event in a file. Each answer is "event=line", or a way to go wrong in place of the line.
func playNode(path string, answers []string) {
	notes, _ := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	fmt.Fprintln(notes, "pid", os.Getpid())
	lines := map[string]string{"hello": `{"protocol": 1}`}
	for _, answer := range answers {
		event, line, _ := strings.Cut(answer, "=")
		lines[event] = line
	}
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var ev struct{ Event string }
		_ = json.Unmarshal(in.Bytes(), &ev)
		fmt.Fprintln(notes, os.Getpid(), in.Text())
		switch line := lines[ev.Event]; line {
		case "":
			fmt.Println("[]")
		case "exit":
			fmt.Fprintln(os.Stderr, "Traceback\n  line 3\nKeyError: 'term'")
			os.Exit(3)
		case "hang":
			child := exec.Command("sleep", "100")
			_ = child.Start()
			fmt.Fprintln(notes, "pid", child.Process.Pid)
			time.Sleep(time.Hour)
		default:
			fmt.Println(line)
		}
	}
}

// play runs some steps on a program with those answers, and demands that it leaves no process.
func play(t *testing.T, steps string, answers ...string) (run *results.Run, notes string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "notes")
	timeout := time.Minute
	if strings.Contains(strings.Join(answers, ""), "hang") {
		timeout = 500 * time.Millisecond
	}
	p, err := program.Start(append([]string{os.Args[0], "node", path}, answers...), program.Options{Timeout: timeout})
	if err == nil {
		s, parseErr := scenario.Parse("", []byte("version: 1\nsteps: ["+steps+"]"))
		require.NoError(t, parseErr)
		run, err = ackcheck.Run(t.Context(), sim.New(p.System()), s, ackcheck.Options{})
		p.Close()
	}
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if text, ok := strings.CutPrefix(line, "pid "); ok {
			pid, _ := strconv.Atoi(strings.TrimSpace(text))
			assert.Eventually(t, func() bool { return gone(pid) }, 10*time.Second, 10*time.Millisecond, "process %d is left", pid)
		}
	}
	return run, string(data), err
}

// gone takes a zombie for gone, since nothing may reap orphans in a container.
func gone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

func TestWhatGoesWrongIsAFindingWithItsCause(t *testing.T) {
	for answer, cause := range map[string]string{
		"exit":                                    "server 1 exited on the event append (exit status 3): KeyError: 'term'\nTraceback",
		"stored it!":                              `server 1 answered the event append with nonsense, "stored it!": an answer is a JSON list`,
		`[{"do": "sned"}]`:                        `effect 0: "do" is "sned", which is no effect`,
		`[{"do": "sync", "flie": "log"}]`:         `unknown field "flie"`,
		`[{"do": "acknowledge", "call": 1}]`:      `acknowledge needs "call" and an "offset"`,
		`[{"do": "refuse", "call": 7}]`:           "call 7 has been answered, or was not made",
		`[{"do":"send","to":4,"message":1}]`:      "there is no server 4",
		`[{"do":"return","call":1,"records":[]}]`: "acknowledge answers an append, and return a read",
		"[] []":         "more follows the first value",
		"[]\n[]":        "a second line follows",
		`[{"do": "log"`: "unexpected EOF",
	} {
		run, _, err := play(t, "send: a", "append="+answer)
		require.NoError(t, err)
		assert.Contains(t, run.Crash, cause)
	}
	run, _, err := play(t, "send: a", "append=\ufeff [{\"DO\": \"refuse\", \"call\": 1}, {\"do\": \"exit\"}] \r\n\r")
	require.NoError(t, err)
	assert.Empty(t, run.Crash, "a byte order mark, CRLF, a blank line and an exit that is asked for are all in order")
}

func TestHangEndsTheRunAndWhatTheProcessStarted(t *testing.T) {
	_, _, err := play(t, "send: a", "append=hang")
	var hang *cluster.Hang
	require.ErrorAs(t, err, &hang)
	assert.Contains(t, hang.Reason, "server 1 hung on the event append")
	assert.Len(t, hang.Scenario.Steps, 1)
}

func TestATimerLoopIsCutShort(t *testing.T) {
	const again = `[{"do":"set-timer","timer":0,"after_us":0}]`
	run, notes, err := play(t, "send: a", "append="+again, "timer="+again)
	require.NoError(t, err)
	assert.Contains(t, run.Crash, "server 1 is in an endless timer loop")
	assert.Less(t, strings.Count(notes, `"event":"timer"`), 2000)
}

func TestGreeting(t *testing.T) {
	for answer, cause := range map[string]string{
		`{"protocol": 2, "new": true}`: `"protocol": 2, and this ackcheck speaks 1`,
		`{}`:                           `"protocol": 0`,
		`{"protocol": 1, "hazards": {"torn": true}}`:        `unknown field "torn"`,
		`{"protocol": 1, "hazards": {"drift_ppm": 900000}}`: "the bound on drift",
		"Starting up": "nonsense",
		"exit":        "exited on the event hello",
	} {
		_, _, err := play(t, "", "hello="+answer)
		assert.ErrorContains(t, err, cause)
	}
	_, err := program.Start([]string{"./no-such-program"}, program.Options{})
	assert.ErrorContains(t, err, "could not be started")
}

func TestRestartHasOnlyTheDisk(t *testing.T) {
	const store = `append=[{"do":"write","file":"a","offset":0,"data":"aGk="}, {"do":"sync","file":"a"}, {"do":"write","file":"b","offset":0,"data":"aGk="}]`
	_, notes, err := play(t, "send: a, {power-loss: 1, for: 1s}", store)
	require.NoError(t, err)
	var starts []string
	for line := range strings.Lines(notes) {
		if strings.Contains(line, `"event":"start"`) && strings.Contains(line, `"id":1,`) {
			starts = append(starts, line)
		}
	}
	require.Len(t, starts, 2)
	assert.Contains(t, starts[0], `"files":{}`)
	assert.Contains(t, starts[1], `"files":{"a":"aGk="}`)
	assert.NotEqual(t, strings.Fields(starts[0])[0], strings.Fields(starts[1])[0], "it is another process")
}

func TestFailedEffectTakesTheRestWithIt(t *testing.T) {
	const store = `append=[{"do":"write","file":"a","offset":0,"data":"aGk="}, {"do":"sync","file":"a"}, {"do":"exit"}]`
	_, notes, err := play(t, "fail-syncs: 1, send: a", `hello={"protocol": 1, "hazards": {"failing_io": true}}`, store, `failed=[{"do":"refuse","call":1}]`)
	require.NoError(t, err)
	assert.Regexp(t, `"event":"failed",.*"effect":1,"error":"io"`, notes)

	run, _, err := play(t, "fail-syncs: 1, send: a", `hello={"protocol": 1, "hazards": {"failing_io": true}}`, store, `failed=[{"do":"sync","file":"a"}]`)
	require.NoError(t, err)
	assert.Contains(t, run.Crash, "tried its failing disk 100 times in a row")
}
