package acktest_test

import (
	"fmt"
	"testing"

	"github.com/ackcheck/ackcheck/acktest"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// solo keeps the only copy of the log on server 1.
type solo struct {
	env *sim.Env[string]
	log *sim.Log[history.Record]
}

func newSolo(env *sim.Env[string]) sim.Node[string] {
	return &solo{env, sim.OpenLog[history.Record](env.Disk(), "log")}
}

func (s *solo) Step(ev *sim.Event[string]) {
	switch {
	case ev.Kind != sim.Append && ev.Kind != sim.Read:
	case s.env.ID() != 1:
		ev.Call.Redirect(1)
	case ev.Kind == sim.Append:
		offset := history.Offset(s.log.Len())
		s.log.Append(history.Record{Offset: offset, Value: ev.Call.Value})
		s.log.Sync()
		ev.Call.Acknowledge(offset)
	default:
		s.log.Sync()
		ev.Call.Return(s.log.Entries()[min(int(ev.Call.From), s.log.Len()):])
	}
}

// exampleTest stands in for a test's own t.
type exampleTest struct{ testing.TB }

func (exampleTest) Helper()           {}
func (exampleTest) Name() string      { return "Example" }
func (exampleTest) Log(...any)        {}
func (exampleTest) Error(args ...any) { fmt.Println(args...) }

func ExampleCheck() {
	t := exampleTest{}
	result := acktest.Check(t, sim.System[string]{Server: newSolo}, acktest.Options{Faults: scenario.Outage, Runs: 100, Servers: 1})
	fmt.Println(result.RecordsLost, "records lost")
	// Output: 0 records lost
}

func ExampleKafka() {
	t := exampleTest{}
	result := acktest.Kafka(t, acktest.Options{Faults: scenario.Power, Runs: 50}, "acks=all", "min.insync.replicas=2")
	fmt.Println(result.RecordsLost, "records lost")
	// Output: 0 records lost
}
