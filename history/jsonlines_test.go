package history_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/ackcheck/ackcheck/history" //nolint:revive // The expected operations read as a table.
	"github.com/ackcheck/ackcheck/tools/histgen"
)

const header = `{"format":"ackcheck-history","version":1}` + "\n"

func stored(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

func read(t *testing.T, text string) *History {
	t.Helper()
	h, err := Read(strings.NewReader(text))
	require.NoError(t, err)
	return h
}

func written(t testing.TB, h *History) string {
	var b strings.Builder
	require.NoError(t, Write(&b, h))
	return b.String()
}

func gzipped(t testing.TB, text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return b.String()
}

// Files of version 1 must keep this meaning for good.
func TestVersion1(t *testing.T) {
	want := &History{FaultsScheduled: true, Ops: []Op{
		{Line: 2, Kind: Send, Outcome: OK, Call: 10, Return: 20, Acks: AcksAll, Value: 1},
		{Line: 3, Kind: Commit, Outcome: OK, Call: 15, Return: 15, Value: 1, Broker: 1},
		{Line: 4, Kind: Poll, Outcome: OK, Call: 21, Return: 25, Client: 2, Records: []Record{{0, 1}}},
		{Line: 5, Kind: LatestOffset, Outcome: OK, Call: 26, Return: 28, Client: 2, Offset: 1, Epoch: 3},
		{Line: 6, Kind: Fault, Outcome: OK, Call: 30, Return: 30, Offset: NoOffset, Note: "kill broker 1"},
		{Line: 7, Kind: Send, Call: 31, Return: Never, Acks: AcksLeader, Value: 2, Offset: NoOffset, Note: "REQUEST_TIMED_OUT"},
		{Line: 8, Kind: Send, Outcome: Fail, Call: 32, Return: 33, Client: 1, Partition: 1, Value: 3, Offset: NoOffset},
		{Line: 9, Kind: Poll, Outcome: OK, Call: 34, Return: 35, Client: 2, Partition: 1, Offset: NoOffset, Link: Reassigned},
		{Line: 10, Kind: Heal, Outcome: OK, Call: 40, Return: 40, Offset: NoOffset},
		{Line: 11, Kind: FinalRead, Outcome: OK, Call: 41, Return: 45, Client: 2, Broker: 2, Offset: NoOffset, Records: []Record{{0, 1}, {1, 2}}},
		{Line: 12, Kind: FinalRead, Call: 46, Return: 50, Client: 2, Partition: 1, Broker: 2, Offset: NoOffset},
	}}
	text := stored(t, "version1.jsonl")
	assert.Equal(t, want, read(t, text))
	assert.Equal(t, text, written(t, want))
}

func TestLongHistorySurvivesAFile(t *testing.T) {
	h := histgen.Generate(rand.New(rand.NewPCG(1, 1)), histgen.Shape{
		Ops: 20_000, Clients: 5, Partitions: 1, Unknown: 5, Weak: 30, Gaps: 5, Latest: 10, FinalReads: 2, FirstOffset: 1 << 60,
	})
	for i := range h.Ops {
		if h.Ops[i].Line = int32(i + 2); len(h.Ops[i].Records) == 0 {
			h.Ops[i].Records = nil
		}
	}
	assert.Equal(t, h, read(t, written(t, h)))
}

func TestAnnouncedCountOnlyShowsACut(t *testing.T) {
	_, body, _ := strings.Cut(stored(t, "version1.jsonl"), "\n")
	want := read(t, header+body).Ops
	for ops, cutOff := range map[int]bool{1: false, 5: false, 11: false, 12: true, 64: true, 50_000_000: true} {
		h := read(t, fmt.Sprintf(`{"format":"ackcheck-history","version":1,"ops":%d}`+"\n%s", ops, body))
		assert.Equal(t, want, h.Ops, ops)
		assert.Equal(t, cutOff, h.CutOff, ops)
	}
}

func TestUntidyFilesReadLikeCleanOnes(t *testing.T) {
	for _, file := range []string{"version1.jsonl", "jepsen.edn"} {
		text := stored(t, file)
		want := written(t, read(t, text))
		for name, untidy := range map[string]string{
			"gzip":          gzipped(t, text),
			"UTF-16":        "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
			"BOM":           "\uFEFF" + text,
			"CRLF":          strings.ReplaceAll(text, "\n", "\r\n"),
			"blank lines":   "\n \n" + strings.ReplaceAll(text, "\n", " \n\n\t"),
			"spaces":        strings.NewReplacer(",", " ,  ", "[", "[ ", `":`, `" : `).Replace(text),
			"no last break": strings.TrimSpace(text),
			"prompt":        "[me@host run]$ cat " + file + "\n" + text,
			"PowerShell":    `PS C:\run> type ` + file + "\r\n" + text,
			"capitals":      strings.NewReplacer("send", "SEND", "kind", "Kind", "version", "Version", ":type", ":Type").Replace(text),
		} {
			h, err := Read(iotest.OneByteReader(strings.NewReader(untidy)))
			require.NoError(t, err, "%s, %s", file, name)
			got := strings.NewReplacer("[ :", "[:").Replace(written(t, h))
			assert.Equal(t, want, got, "%s, %s", file, name)
		}
	}
}

func TestLinesInAnyOrderAndNames(t *testing.T) {
	h := read(t, header+
		`{"kind":"poll","call":5,"return":6,"outcome":"ok","client":"c","partition":"orders-0","offset":null,"records":[[0,"\u0061"],[1,-7],[null,"7"]]}
		 {"kind":"send","call":1,"outcome":"info","client":9999999999,"partition":"orders-0","acks":-1,"value":"a","epoch":null}`)
	send, poll := h.Ops[0], h.Ops[1]
	assert.Equal(t, [2]int32{3, 2}, [2]int32{send.Line, poll.Line})
	assert.Equal(t, send.Value, poll.Records[0].Value)
	assert.Equal(t, []string{`9999999999`, `"c"`, `"orders-0"`, `"a"`, `-7`, `"7"`}, []string{
		h.Names.Client(send.Client), h.Names.Client(poll.Client), h.Names.Partition(send.Partition),
		h.Names.Value(send.Value), h.Names.Value(poll.Records[1].Value), h.Names.Value(poll.Records[2].Value),
	})
	assert.Contains(t, written(t, h), `"client":"c","partition":"orders-0","records":[[0,"a"],[1,-7],[null,"7"]]`)
}

func TestEveryCutIsNoticed(t *testing.T) {
	text := stored(t, "version1.jsonl")
	for cut := 2; cut < len(text)-1; cut++ {
		h := read(t, text[:cut])
		assert.True(t, h.CutOff, "after %d bytes", cut)
		assert.Len(t, h.Ops, max(strings.Count(text[:cut+1], "\n")-1, 0), "after %d bytes", cut)
	}
	assert.True(t, read(t, header+`{"kind":"heal","ca`+"\n\n").CutOff)
	packed := gzipped(t, stored(t, "jepsen.edn"))
	assert.True(t, read(t, packed[:len(packed)-4]).CutOff)
	assert.True(t, read(t, packed[:len(packed)-40]).CutOff)
}

func TestEmptyInput(t *testing.T) {
	for _, text := range []string{"", "\uFEFF \n\n", header, "[]", "; nothing\n"} {
		h := read(t, text)
		assert.Empty(t, h.Ops, text)
		assert.False(t, h.CutOff, text)
	}
}

func TestBadJSONLines(t *testing.T) {
	const (
		heal = `{"kind":"heal","call":1}`
		send = header + `{"kind":"send","call":5,"client":0,"partition":0,"outcome":"ok",`
		read = header + `{"kind":"final-read","call":5,"return":6,"partition":0,"outcome":"ok"`
	)
	packed := gzipped(t, header)
	for _, c := range [][2]string{
		{"\n\nhello\nworld", `line 3: "hello" starts neither`},
		{"$ cat history\n", `line 1: "$ cat history" starts neither`},
		{"\x00\x1b[2J", `line 1: "\x00\x1b[2J" starts neither`},
		{"\xff\xfeh\x00i\x00", `line 1: "hi" starts neither`},
		{"\x1f\x8bnot gzip at all", "cannot be unpacked"},
		{packed[:len(packed)-8] + "12345678", "invalid checksum"},
		{`[{"kind":"heal"}]`, "line 1: this is a JSON array"},
		{heal, "line 1: this JSON is not an ackcheck history"},
		{`{"format":"ackcheck-history","version":2}`, "gives version 2"},
		{`{"format":"ackcheck-history","version":1,"ops":99999999999}`, "limit of 50000000"},
		{`{"format":"ackcheck-history","version":1,"polls_only":1}`, `"polls_only" must be true or false`},
		{`{"format":"ackcheck-history","version":1,"pols_only":true}`, `unknown field "pols_only"`},
		{header + "garbage", `line 2: this is not JSON`},
		{header + `{"kind":"heal" "call":1}`, `line 2: this is not JSON`},
		{header + `{"kind":"heal",` + "\n" + `"call":1}`, "line 2: the JSON object does not end on this line"},
		{header + heal + heal, "line 2: more follows"},
		{header + heal + " x", "line 2: more follows"},
		{header + heal + " 1", "line 2: more follows"},
		{header + heal + "\n\n" + heal, "line 4: this is a second heal"},
		{header + `{"call":1}`, `no "kind"`},
		{header + `{"kind":"write"}`, `"kind" must be one of send, poll`},
		{header + `{"kind":"heal","call":1.5}`, `"call" must be an integer`},
		{header + `{"kind":"heal","call":18446744073709551617}`, `"call" must be an integer`},
		{header + `{"kind":"heal","call":21000000000000000000}`, `"call" must be an integer`},
		{header + `{"kind":"heal","call":1,"call":2}`, `"call" is given twice`},
		{header + `{"kind":"fault","call":1,"outcome":"fail"}`, "cannot have the outcome fail"},
		{send + `"return":6,"value":1}`, `this send needs "acks"`},
		{send + `"acks":1,"value":1}`, `this send needs "return"`},
		{send + `"acks":2}`, `"acks" must be 0, 1 or "all"`},
		{send + `"ofset":1}`, `unknown field "ofset"`},
		{send + `"offset":-2}`, `"offset" must be from -1`},
		{send + `"value":[1]}`, `"value" must be a string in UTF-8 or an integer`},
		{send + "\"value\":\"\xff\"}", `"value" must be a string in UTF-8`},
		{send + `"return":4,"acks":1,"value":1}`, "returns at 4, before its call at 5"},
		{send + `"return":6,"acks":1,"value":1,"records":[]}`, `a send has no "records"`},
		{read + `}`, `needs "records"`},
		{read + `,"records":[[1]]}`, "pairs"},
		{read + `,"records":[[1,2,3]]}`, "pairs"},
		{read + `,"records":[[null,2]]}`, "offset of every record"},
		{read + `,"records":` + strings.Repeat("[", 50), "line 2: brackets nest deeper than the limit of 3"},
	} {
		_, err := Read(strings.NewReader(c[0]))
		assert.ErrorContains(t, err, c[1], c[0])
	}
}

// endless repeats a byte, and counts how many were taken.
type endless struct {
	b     byte
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	e.taken += len(p)
	return copy(p, bytes.Repeat([]byte{e.b}, len(p))), nil
}

func TestEndlessInputIsRefusedAtTheLimit(t *testing.T) {
	for _, c := range []struct {
		start, want string
		rest        byte
		most        int
	}{
		{header + `{"note":"`, "line 2: the line is longer than the limit of 128 MiB", 'a', 129 << 20},
		{`{:error "`, "line 1: the form that starts here is longer than the limit of 32 MiB", 'a', 33 << 20},
		{"\n", "line 2: forms nest deeper than the limit of 128", '[', 1 << 20},
		{"", "line 1", 'a', 1 << 20},
	} {
		rest := &endless{b: c.rest}
		_, err := Read(io.MultiReader(strings.NewReader(c.start), rest))
		assert.ErrorContains(t, err, c.want)
		assert.Less(t, rest.taken, c.most)
	}
}

func TestFailuresOfTheMediumAreErrors(t *testing.T) {
	broken := errors.New("bad sector")
	_, err := Read(io.MultiReader(strings.NewReader(stored(t, "jepsen.edn")), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)

	r, w := io.Pipe()
	require.NoError(t, r.CloseWithError(broken))
	require.ErrorIs(t, Write(w, &History{}), broken)
	assert.Error(t, Write(io.Discard, &History{Ops: []Op{{Kind: LogStart + 1}}}))
}

func BenchmarkRead(b *testing.B) {
	h := histgen.Generate(rand.New(rand.NewPCG(1, 1)), histgen.Shape{Ops: 1e5, Clients: 20, Partitions: 1, Unknown: 5, Tick: 50_000})
	var edn strings.Builder
	require.NoError(b, histgen.WriteEDN(&edn, h))
	for _, format := range [][2]string{{"jsonl", written(b, h)}, {"edn", edn.String()}} {
		b.Run(format[0], func(b *testing.B) {
			b.SetBytes(int64(len(format[1])))
			for b.Loop() {
				_, err := Read(strings.NewReader(format[1]))
				require.NoError(b, err)
			}
		})
	}
}

func TestValuesThatDifferNeverReadAsOne(t *testing.T) {
	for quoted, accepted := range map[string]bool{`"\ud800"`: false, "\"\xff\"": false, `"\ud83d\ude00"`: true, `"\uFFFD"`: true, "\"\ufffd\"": true} {
		_, err := Read(strings.NewReader(`{"format":"ackcheck-history","version":1}` + "\n" + `{"kind":"commit","call":1,"partition":0,"value":` + quoted + "}\n"))
		assert.Equal(t, accepted, err == nil, "%s: %v", quoted, err)
	}
}
