package bubble

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
)

// callTimeout is how long the stock clients wait for an answer.
const callTimeout = 5 * time.Second

// enqueue hands a client's call to the server, once that client's last one has ended or been given
// up. A client sends several records at once, and counts on their being taken in order.
func (h *Host) enqueue(ev *sim.Event[segment]) {
	server, call, isAppend := h.server, ev.Call, ev.Kind == sim.Append
	if server == nil {
		call.Redirect(0)
		return
	}
	ctx, cancel := context.WithTimeout(h.ctx, callTimeout)
	earlier, ended := h.lastCall[ev.From], make(chan struct{})
	h.lastCall[ev.From] = ended
	context.AfterFunc(ctx, func() { close(ended) })
	h.Go(func() {
		defer cancel()
		if earlier != nil {
			<-earlier
		}
		if ctx.Err() != nil || h.dead.Load() {
			return
		}
		var offset history.Offset
		var records []history.Record
		var err error
		if isAppend {
			offset, err = server.Append(ctx, call.Partition, call.Value)
		} else {
			records, err = server.Read(ctx, call.Partition, call.From)
			records = slices.Clone(records)
		}
		if err != nil {
			h.Logf("a call failed: %v", err)
		}
		h.post(func() {
			switch {
			case errors.Is(err, ErrNotLeader):
				call.Redirect(0)
			case errors.Is(err, ErrRefused):
				call.Refuse()
			case err != nil:
				call.Abandon()
			case isAppend:
				call.Acknowledge(offset)
			default:
				call.Return(records)
			}
		})
	})
}
