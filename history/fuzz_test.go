package history_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/history"
)

// readsSoundly requires an error, or a history in order that Write stores as JSON which reads back.
func readsSoundly(t *testing.T, text string) {
	h, err := history.Read(strings.NewReader(text))
	if err != nil {
		require.Regexp(t, `^line \d+: |gzip|flate`, err.Error())
		require.NotRegexp(t, `[\x00-\x1f]`, err.Error())
		return
	}
	require.True(t, slices.IsSortedFunc(h.Ops, func(a, b history.Op) int { return cmp.Compare(a.Call, b.Call) }))
	saved := written(t, h)
	for line := range strings.Lines(saved) {
		require.True(t, json.Valid([]byte(line)), line)
	}
	require.Equal(t, saved, written(t, read(t, saved)))
}

func FuzzJSONLines(f *testing.F) {
	text := stored(f, "version1.jsonl")
	for line := range strings.Lines(text) {
		f.Add(header + line)
	}
	f.Add(text)
	f.Add("\uFEFF$ cat h\r\n" + header + `{"kind":"poll","call":-1,"outcome":"info","client":"\u00e9","partition":"p","records":[[null,-1]]}`)
	f.Add(gzipped(f, header))
	f.Fuzz(readsSoundly)
}

// What is read as an operation must be JSON to encoding/json too, and have the same call.
func FuzzJSONOperation(f *testing.F) {
	for line := range strings.Lines(stored(f, "version1.jsonl")) {
		f.Add(strings.TrimSpace(line))
	}
	f.Fuzz(func(t *testing.T, line string) {
		h, err := history.Read(strings.NewReader(header + line))
		if err != nil || len(h.Ops) != 1 || strings.Contains(line, "\n") {
			return
		}
		var fields map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(strings.TrimSpace(line)), &fields))
		if raw, ok := fields["call"]; ok {
			var call time.Duration
			require.NoError(t, json.Unmarshal(raw, &call))
			require.Equal(t, call, h.Ops[0].Call)
		}
	})
}

func FuzzJepsen(f *testing.F) {
	f.Add(stored(f, "jepsen.edn"))
	f.Add("[" + events("0 invoke txn [[:send :x :a] [:poll]]", `0 info txn [[:send :x [0 :a]] [:poll {"y" [[nil 1]]}]]`) + "]")
	f.Add(events("0 ok subscribe [1] :seek-to-beginning? true", "0 ok poll [[:poll {1 [[0 0]]}]] :rebalance-log [{:keys [1]}]"))
	f.Fuzz(readsSoundly)
}
