package program

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// protocolVersion is the version of the lines that docs/programs.md describes.
const protocolVersion = 1

// greeting is a program's answer to hello.
type greeting struct {
	Protocol     int      `json:"protocol"`
	Name         string   `json:"name"`
	Noun         string   `json:"noun"`
	MovesLeaders bool     `json:"moves_leaders"`
	Marks        []string `json:"marks"`
	Hazards      struct {
		CrashPoints bool          `json:"crash_points"`
		TornWrites  bool          `json:"torn_writes"`
		FlippedBits bool          `json:"flipped_bits"`
		FailingIO   bool          `json:"failing_io"`
		FullDisk    bool          `json:"full_disk"`
		Drift       scenario.Rate `json:"drift_ppm"`
		Jump        micros        `json:"jump_us"`
		Datagrams   bool          `json:"datagrams"`
		Actions     []string      `json:"actions"`
	} `json:"hazards"`
}

func (g *greeting) hazards() cluster.Hazards {
	h := &g.Hazards
	return cluster.Hazards{
		CrashPoints: h.CrashPoints, TornWrites: h.TornWrites, FlippedBits: h.FlippedBits, FailingIO: h.FailingIO, FullDisk: h.FullDisk,
		Drift: h.Drift, Jump: h.Jump.duration(), Datagrams: h.Datagrams, Actions: h.Actions,
	}
}

// micros is a time in microseconds, which fits a JSON number in any language.
type micros int64

func (m micros) duration() time.Duration {
	const most = micros(100 * time.Hour / time.Microsecond)
	return time.Duration(min(max(m, -most), most)) * time.Microsecond
}

// event is a line to a program. A pointer is for a field whose zero must be written.
type event struct {
	Event      string             `json:"event"`
	Now        *micros            `json:"now_us,omitempty"`
	Protocol   int                `json:"protocol,omitempty"`
	ID         sim.NodeID         `json:"id,omitempty"`
	Servers    int                `json:"servers,omitempty"`
	Partitions int                `json:"partitions,omitempty"`
	Seed       int                `json:"seed,omitempty"`
	Files      map[string][]byte  `json:"files,omitzero"`
	From       sim.NodeID         `json:"from,omitempty"`
	Message    json.RawMessage    `json:"message,omitempty"`
	Timer      *sim.TimerID       `json:"timer,omitempty"`
	Call       int                `json:"call,omitempty"`
	Partition  *history.Partition `json:"partition,omitempty"`
	Value      history.Value      `json:"value,omitempty"`
	Offset     *history.Offset    `json:"offset,omitempty"`
	Name       string             `json:"name,omitempty"`
	Effect     *int               `json:"effect,omitempty"`
	Error      string             `json:"error,omitempty"`
}

// effect is one item of a program's answer. A pointer is for a field whose zero must be given.
type effect struct {
	Do        string               `json:"do"`
	To        sim.NodeID           `json:"to"`
	Message   json.RawMessage      `json:"message"`
	Timer     *sim.TimerID         `json:"timer"`
	After     *micros              `json:"after_us"`
	Call      int                  `json:"call"`
	Offset    *int64               `json:"offset"`
	Records   *[][]int64           `json:"records"`
	File      string               `json:"file"`
	Data      *[]byte              `json:"data"`
	Size      *int64               `json:"size"`
	Partition history.Partition    `json:"partition"`
	Epoch     *history.LeaderEpoch `json:"epoch"`
	Value     history.Value        `json:"value"`
	Name      string               `json:"name"`
	Text      string               `json:"text"`
}

// check reports a field that the effect needs and lacks.
func (e *effect) check() error {
	var whole bool
	var needs string
	switch e.Do {
	case "send":
		whole, needs = e.To != 0 && e.Message != nil, `"to" and "message"`
	case "set-timer":
		whole, needs = e.Timer != nil && e.After != nil, `"timer" and "after_us"`
	case "stop-timer":
		whole, needs = e.Timer != nil, `"timer"`
	case "acknowledge":
		whole, needs = e.Call != 0 && e.Offset != nil && *e.Offset >= 0, `"call" and an "offset" of at least 0`
	case "return":
		whole, needs = e.Call != 0 && e.Records != nil, `"call" and "records"`
	case "redirect", "refuse", "abandon":
		whole, needs = e.Call != 0, `"call"`
	case "write":
		whole, needs = e.File != "" && e.Offset != nil && e.Data != nil, `"file", "offset" and "data"`
	case "truncate":
		whole, needs = e.File != "" && e.Size != nil, `"file" and "size"`
	case "sync":
		whole, needs = e.File != "", `"file"`
	case "report-leader":
		whole, needs = e.Epoch != nil, `"epoch"`
	case "report-commit":
		whole, needs = e.Offset != nil && e.Value != 0, `"offset" and "value"`
	case "mark":
		whole, needs = e.Name != "", `"name"`
	case "log", "exit":
		return nil
	default:
		return fmt.Errorf(`"do" is %.40q, which is no effect`, e.Do)
	}
	if !whole {
		return errors.New(e.Do + " needs " + needs)
	}
	return nil
}
