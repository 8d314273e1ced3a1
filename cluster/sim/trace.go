package sim

import (
	"cmp"
	"fmt"

	"github.com/ackcheck/ackcheck/history"
)

func (c *common[M]) name(id NodeID) string {
	switch {
	case id == ControllerID:
		return "controller"
	case int(id) <= c.servers:
		return fmt.Sprint(cmp.Or(c.system.Noun, "broker"), " ", id)
	case c.setup.Clients[int(id)-c.servers-1].Producer:
		return fmt.Sprint("producer ", int(id)-c.servers-1)
	default:
		return fmt.Sprint("consumer ", int(id)-c.servers-1)
	}
}

// Logf adds a line of the node's own to a trace. It costs nothing in a run that is not traced.
func (e *Env[M]) Logf(format string, args ...any) {
	if w := e.world; w.setup.Trace != nil {
		w.setup.Trace(w.now, w.name(e.id)+" logs: "+fmt.Sprintf(format, args...))
	}
}

func (c *common[M]) traceEvent(n *Env[M], ev *Event[M]) {
	line := c.describe(n.id, ev)
	if n.Stranded() {
		line += " (late, on a closed connection)"
	}
	c.setup.Trace(c.now, line)
}

func (c *common[M]) traceFate(to NodeID, ev *Event[M], fate string) {
	if c.setup.Trace != nil {
		c.setup.Trace(c.now, c.describe(to, ev)+" ("+fate+")")
	}
}

func (c *common[M]) describe(to NodeID, ev *Event[M]) string {
	route := c.name(ev.From) + " > " + c.name(to)
	switch ev.Kind {
	case Received:
		if c.system.Describe != nil {
			return route + ": " + c.system.Describe(ev.Message)
		}
		return fmt.Sprintf("%s: %+v", route, ev.Message)
	case Fired:
		return fmt.Sprintf("%s: timer %d", c.name(to), ev.Timer)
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
			return fmt.Sprintf("%s: asked to send %d to partition %d", c.name(to), ev.Request.Value, ev.Request.Partition)
		}
		if ev.Request.Kind == history.Delete {
			return fmt.Sprintf("%s: asked to delete below offset %d of partition %d", c.name(to), ev.Request.Offset, ev.Request.Partition)
		}
		return fmt.Sprintf("%s: asked to read partition %d", c.name(to), ev.Request.Partition)
	default:
		return fmt.Sprintf("%s: told to %s", c.name(to), ev.Action.Do)
	}
}
