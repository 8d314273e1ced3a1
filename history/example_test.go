package history_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/ackcheck/ackcheck/history"
)

func ExampleRead() {
	h, err := history.Read(strings.NewReader(`
		{:type :invoke, :process 0, :f :send, :value [[:send "orders" 7]]}
		{:type :ok, :process 0, :f :send, :value [[:send "orders" [0 7]]]}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, op := range h.Ops {
		fmt.Printf("%v of %s to %s: %v at offset %d\n", op.Kind, h.Names.Value(op.Value), h.Names.Partition(op.Partition), op.Outcome, op.Offset)
	}
	// Output: send of 7 to "orders": ok at offset 0
}

func ExampleWrite() {
	h := &history.History{Ops: []history.Op{
		{Kind: history.Send, Outcome: history.OK, Acks: history.AcksAll, Call: 10, Return: 20, Value: 7, Offset: 0},
		{Kind: history.Heal, Outcome: history.OK, Call: 30, Return: 30},
	}}
	if err := history.Write(os.Stdout, h); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"format":"ackcheck-history","version":1,"ops":2}
	// {"kind":"send","call":10,"return":20,"outcome":"ok","client":0,"partition":0,"acks":"all","value":7,"offset":0}
	// {"kind":"heal","call":30}
}
