package histgen

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/history"
)

// WriteEDN writes a history's sends and polls as Jepsen does, with a line for
// each call and each return. A poll that was reassigned has a rebalance log.
func WriteEDN(w io.Writer, h *history.History) error {
	type event struct {
		at      time.Duration
		op      int32
		returns bool
	}
	var events []event
	for i, op := range h.Ops {
		if op.Kind == history.Send || op.Kind == history.Poll {
			events = append(events, event{op.Call, int32(i), false}, event{op.Return, int32(i), true})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	out := bufio.NewWriter(w)
	for index, e := range events {
		op, kind := &h.Ops[e.op], "invoke"
		if e.returns {
			kind = op.Outcome.String()
		}
		fmt.Fprintf(out, "{:index %d, :time %d, :type :%s, :process %d, :f :%v, :value [", index, e.at, kind, op.Client, op.Kind)
		writeMicroOp(out, op, e.returns && op.Outcome == history.OK)
		switch {
		case e.returns && op.Outcome != history.OK:
			fmt.Fprint(out, "], :error :timeout}\n")
		case e.returns && op.Link == history.Reassigned:
			fmt.Fprintf(out, "], :rebalance-log [{:keys [%d]}]}\n", op.Partition)
		default:
			fmt.Fprint(out, "]}\n")
		}
	}
	return out.Flush()
}

func writeMicroOp(w io.Writer, op *history.Op, succeeded bool) {
	switch {
	case op.Kind == history.Send && succeeded && op.Offset != history.NoOffset:
		fmt.Fprintf(w, "[:send %d [%d %d]]", op.Partition, op.Offset, op.Value)
	case op.Kind == history.Send:
		fmt.Fprintf(w, "[:send %d %d]", op.Partition, op.Value)
	case succeeded:
		fmt.Fprintf(w, "[:poll {%d [", op.Partition)
		for i, r := range op.Records {
			if i > 0 {
				fmt.Fprint(w, " ")
			}
			fmt.Fprintf(w, "[%d %d]", r.Offset, r.Value)
		}
		fmt.Fprint(w, "]}]")
	default:
		fmt.Fprint(w, "[:poll]")
	}
}
