package results

import (
	"fmt"
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/htmlpage"
	"github.com/ackcheck/ackcheck/scenario"
)

// ZoneAlone is what the loss of one zone does to a healthy cluster, with no other fault. Each zone is tried.
type ZoneAlone struct {
	// Runs counts the runs that measured it.
	Runs int `json:"runs"`
	// Loss is the worst of any run.
	Loss scenario.Loss `json:"loss"`
	// StopsWrites names the zones without which some partition takes no writes.
	StopsWrites []string `json:"stops_writes"`
}

// zoneAlone returns "no loss, writes go on", or "" if that was not measured.
func (c *Cell) zoneAlone() string {
	if c.ZoneAlone == nil {
		return ""
	}
	return c.zoneLoss().Text + ", writes " + c.zoneWrites()
}

func (c *Cell) zoneLoss() htmlpage.Cell {
	switch {
	case c.ZoneAlone.Loss == scenario.CommittedLoss:
		return htmlpage.Cell{Text: "LOST", Tone: htmlpage.Bad}
	case c.ZoneAlone.Loss == scenario.TailLoss:
		return htmlpage.Cell{Text: "tail", Tone: htmlpage.Warn}
	case c.Acks == history.AcksAll:
		return htmlpage.Cell{Text: "no loss", Tone: htmlpage.Good}
	default:
		return htmlpage.Cell{Text: "none seen", Tone: htmlpage.Unsure}
	}
}

func (c *Cell) zoneWrites() string {
	switch stops := c.ZoneAlone.StopsWrites; len(stops) {
	case 0:
		return "go on"
	case c.Zones:
		return "stop"
	default:
		return "need zone " + english.List(stops, "and")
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
