package sim

import (
	"cmp"
	"fmt"

	"github.com/ackcheck/ackcheck/history"
)

func (w *world[M]) name(id NodeID) string {
	switch {
	case id == ControllerID:
		return "controller"
	case int(id) <= w.servers:
		return fmt.Sprint(cmp.Or(w.system.Noun, "broker"), " ", id)
	case w.setup.Clients[int(id)-w.servers-1].Producer:
		return fmt.Sprint("producer ", int(id)-w.servers-1)
	default:
		return fmt.Sprint("consumer ", int(id)-w.servers-1)
	}
}

// Logf adds a line of the node's own to a trace. It costs nothing in a run that is not traced.
func (e *Env[M]) Logf(format string, args ...any) {
	if w := e.world; w.setup.Trace != nil {
		w.setup.Trace(w.now, w.name(e.id)+" logs: "+fmt.Sprintf(format, args...))
	}
}

func (w *world[M]) traceEvent(n *Env[M], ev *Event[M]) {
	line := w.describe(n.id, ev)
	if n.Stranded() {
		line += " (late, on a closed connection)"
	}
	w.setup.Trace(w.now, line)
}

func (w *world[M]) traceDrop(p *parcel[M]) {
	w.setup.Trace(w.now, w.describe(p.to, &p.Event)+" (dropped)")
}

func (w *world[M]) describe(to NodeID, ev *Event[M]) string {
	route := w.name(ev.From) + " > " + w.name(to)
	switch ev.Kind {
	case Received:
		if w.system.Describe != nil {
			return route + ": " + w.system.Describe(ev.Message)
		}
		return fmt.Sprintf("%s: %+v", route, ev.Message)
	case Fired:
		return fmt.Sprintf("%s: timer %d", w.name(to), ev.Timer)
	case Disconnected:
		return route + ": connection reset"
	case Append:
		return fmt.Sprintf("%s: append %d to partition %d", route, ev.Call.Value, ev.Call.Partition)
	case Read:
		return fmt.Sprintf("%s: read partition %d from offset %d", route, ev.Call.Partition, ev.Call.From)
	case answered:
		r := &ev.Call.reply
		return fmt.Sprintf("%s: %s, offset %d, %d records", route, r.status, r.offset, len(r.records))
	case Submitted:
		if ev.Request.Kind == history.Send {
			return fmt.Sprintf("%s: asked to send %d to partition %d", w.name(to), ev.Request.Value, ev.Request.Partition)
		}
		if ev.Request.Kind == history.Delete {
			return fmt.Sprintf("%s: asked to delete below offset %d of partition %d", w.name(to), ev.Request.Offset, ev.Request.Partition)
		}
		return fmt.Sprintf("%s: asked to read partition %d", w.name(to), ev.Request.Partition)
	default:
		return fmt.Sprintf("%s: told to %s", w.name(to), ev.Action.Do)
	}
}
