package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/cluster/sim"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// unsynced is a log on one server that acknowledges without fsync.
type unsynced struct{ log *sim.Log[history.Record] }

func (s unsynced) Step(ev *sim.Event[struct{}]) {
	switch ev.Kind {
	case sim.Append:
		offset := history.Offset(s.log.Len())
		s.log.Append(history.Record{Offset: offset, Value: ev.Call.Value})
		ev.Call.Acknowledge(offset)
	case sim.Read:
		ev.Call.Return(s.log.Entries()[min(int(ev.Call.From), s.log.Len()):])
	}
}

// The page cache survives a kill, but not a power loss.
func Example() {
	backend := sim.New(sim.System[struct{}]{
		Server: func(env *sim.Env[struct{}]) sim.Node[struct{}] {
			return unsynced{sim.OpenLog[history.Record](env.Disk(), "log")}
		},
	})
	for _, fault := range []string{"kill", "power-loss"} {
		s, err := scenario.Parse("", []byte("{version: 1, rf: 1, steps: [{send: a}, {"+fault+": 1}]}"))
		if err != nil {
			log.Fatal(err)
		}
		run, err := ackcheck.Run(context.Background(), backend, s, ackcheck.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(fault, "loses", run.Report.Lost)
	}
	// Output:
	// kill loses 0
	// power-loss loses 1
}
