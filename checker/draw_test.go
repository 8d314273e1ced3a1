package checker_test

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

func drawnAtZero(t *testing.T, h *history.History) string {
	var page strings.Builder
	require.NoError(t, checker.Draw(&page, h, checker.Options{}, checker.Anomaly{Kind: checker.NotLinearizable}))
	return page.String()
}

// picture gives each box with its row, and the log after each step of the longest order that works.
func picture(t *testing.T, h *history.History) (boxes, states []string) {
	var data struct {
		Partitions []struct {
			History []struct {
				ClientID    int
				Description string
			}
			PartialLinearizations [][]struct{ StateDescription string }
		}
	}
	_, script, _ := strings.Cut(drawnAtZero(t, h), "const data = ")
	require.NoError(t, json.NewDecoder(strings.NewReader(script)).Decode(&data))
	for _, box := range data.Partitions[0].History {
		boxes = append(boxes, fmt.Sprintf("row %d, %s", box.ClientID, box.Description))
	}
	for _, order := range data.Partitions[0].PartialLinearizations {
		for _, step := range order {
			states = append(states, step.StateDescription)
		}
	}
	return boxes, states
}

func TestBoxesOfAPicture(t *testing.T) {
	numbered := func(h *history.History) { h.Ops[0].Line = 7 }
	for name, c := range map[string]struct {
		history *history.History
		want    []string
	}{
		"an empty log": {with(run(send(1, 0), final()), numbered), []string{
			"row 0, line 7: send 1 → offset 0",
			"row 0, op 1: final-read ends before offset 0",
		}},
		"a hole": {run(send(1, 0), send(2, 1), final(1, 2)), []string{
			"row 0, op 0: send 1 → offset 0",
			"row 0, op 1: send 2 → offset 1",
			"row 0, op 2: final-read shows offset 1",
			"row 1, op 2: final-read lacks offset 0",
		}},
		"a phantom": {run(next(0, 5)), []string{
			"row 0, op 0: 5 at offset 0, which no send stored",
			"row 1, op 0: poll shows offset 0",
		}},
		"calls that touch, and a poll of two records": {run(next(0, 1, 1, 2), send(1, 0).during(20, 30), send(2, 1)), []string{
			"row 0, op 0: poll shows offset 1",
			"row 0, op 1: send 1 → offset 0",
			"row 1, op 2: send 2 → offset 1",
		}},
		"of reads that say the same, the first": {
			run(next(0, 1).during(1, 5), next(0, 1).during(2, 5), send(1, 0), final().during(40, 45), final().during(40, 46)), []string{
				"row 0, op 0: poll shows offset 0",
				"row 0, op 2: send 1 → offset 0",
				"row 0, op 3: final-read ends before offset 0",
			}},
	} {
		boxes, _ := picture(t, c.history)
		assert.Equal(t, c.want, boxes, name)
	}
}

func TestAPollThatGoesBeyondThePictureIsInIt(t *testing.T) {
	for _, early := range []op{next(0, 0, 8, 8), next(8, 8, 0, 0)} {
		ops := []op{early}
		for v := range history.Value(9) {
			ops = append(ops, send(v, history.Offset(v)))
		}
		boxes, _ := picture(t, run(ops...))
		assert.Contains(t, boxes, "row 0, op 0: poll shows offset 0")
	}
}

func TestStatesOfAPicture(t *testing.T) {
	_, states := picture(t, run(final(), send(1, 0), send(2, 3), final(0, 1)))
	assert.Equal(t, []string{"the log is empty", "the log ends with offset 0", "the log ends with offset 3"}, slices.Compact(states))
}

func TestSeveralLongestOrdersAreDrawnTheSameEachTime(t *testing.T) {
	var rivals []op
	for v := range history.Value(8) {
		rivals = append(rivals, send(v, 0).during(1, 9))
	}
	first := drawnAtZero(t, run(rivals...))
	for range 10 {
		require.Equal(t, first, drawnAtZero(t, run(rivals...)))
	}
}

func TestAGapCannotBeDrawn(t *testing.T) {
	h := run(send(1, 0), send(2, 2), final())
	assert.Error(t, checker.Draw(io.Discard, h, checker.Options{}, checker.Anomaly{Kind: checker.NotLinearizable, Offset: 1}))
}
