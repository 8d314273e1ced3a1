package results

import (
	"fmt"
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/english"
	"github.com/ackcheck/ackcheck/scenario"
)

// ZoneAlone is what the loss of one zone does to a healthy cluster, with no other fault. Each zone is tried.
type ZoneAlone struct {
	Runs int `json:"runs"`
	// Loss is the worst of any run.
	Loss scenario.Loss `json:"loss"`
	// StopsWrites names the zones without which some partition takes no writes.
	StopsWrites []string `json:"stops_writes"`
}

// zoneAlone returns "no loss, writes go on", or "" if that was not measured.
func (c *Cell) zoneAlone() string {
	z := c.ZoneAlone
	if z == nil {
		return ""
	}
	loss := "none seen"
	switch {
	case z.Loss == scenario.CommittedLoss:
		loss = "LOST"
	case z.Loss == scenario.TailLoss:
		loss = "tail"
	case c.Acks == history.AcksAll:
		loss = "no loss"
	}
	switch len(z.StopsWrites) {
	case 0:
		return loss + ", writes go on"
	case c.Zones:
		return loss + ", writes stop"
	default:
		return loss + ", writes need zone " + english.List(z.StopsWrites, "and")
	}
}

func (r Row) zoneAlone() string {
	for _, c := range r.Cells {
		if c.ZoneAlone != nil {
			return c.zoneAlone()
		}
	}
	return ""
}

// describeLayout lists what there is to say of the cell's zones and controllers.
func (c *Cell) describeLayout() []string {
	var parts []string
	if c.Zones > 0 {
		parts = append(parts, english.Count(c.Zones, "zone"))
	}
	if c.ZoneLatencyMicros > 0 {
		parts[0] += fmt.Sprintf(", %s apart", c.zoneLatency())
	}
	switch {
	case c.Combined:
		parts = append(parts, english.Count(c.Controllers, "combined controller"))
	case c.Controllers > 0:
		parts = append(parts, english.Count(c.Controllers, "controller"))
	case c.Zones > 0:
		parts = append(parts, "controller in no zone (see --controllers)")
	}
	return parts
}

func (c *Cell) zoneLatency() time.Duration {
	return time.Duration(c.ZoneLatencyMicros) * time.Microsecond
}
