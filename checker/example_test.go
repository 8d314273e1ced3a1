package checker_test

import (
	"fmt"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

// A leader acknowledges a record under acks=1 and dies before a follower has it.
func ExampleCheck() {
	h := &history.History{Ops: []history.Op{
		{Kind: history.Send, Outcome: history.OK, Acks: history.AcksLeader, Call: 1, Return: 2, Value: 7, Offset: 0},
		{Kind: history.Fault, Outcome: history.OK, Call: 3, Return: 3, Note: "kill the leader"},
		{Kind: history.Heal, Outcome: history.OK, Call: 4, Return: 4},
		{Kind: history.FinalRead, Outcome: history.OK, Call: 5, Return: 6},
	}}
	report := checker.Check(h, checker.Options{})
	fmt.Println(report.Verdict)
	for _, a := range report.Anomalies {
		fmt.Printf("%s of value %d, committed: %t, shown by the %v\n", a.Kind, a.Value, a.Committed, h.Ops[a.Against].Kind)
	}
	// Output:
	// invalid
	// lost-write of value 7, committed: false, shown by the final-read
}
