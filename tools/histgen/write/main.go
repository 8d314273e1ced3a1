// Command write prints a made-up history from 20 clients with 5% unknown
// outcomes, on which to measure the check command.
package main

import (
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/tools/histgen"
)

func main() {
	shape := histgen.Shape{Clients: 20, Unknown: 5, FinalReads: 1, Tick: 50 * time.Microsecond}
	flag.IntVar(&shape.Ops, "ops", 1_000_000, "operations")
	flag.IntVar(&shape.Partitions, "partitions", 1, "partitions")
	first := flag.Int64("first-offset", 0, "the first offset")
	stride := flag.Int64("stride", 1, "the distance between offsets")
	lose := flag.Int64("lose", 0, "lose one record in this many")
	edn := flag.Bool("edn", false, "write Jepsen's EDN and not JSON Lines")
	flag.Parse()
	if shape.Ops < 1 || shape.Partitions < 1 || *first < 0 {
		log.Fatal("-ops and -partitions must be positive, and -first-offset not negative")
	}
	shape.FirstOffset, shape.Stride = history.Offset(*first), history.Offset(*stride)
	write := history.Write
	if *edn {
		write, shape.FinalReads = histgen.WriteEDN, 0
	}
	h := histgen.Generate(rand.New(rand.NewPCG(1, 1)), shape)
	if *lose > 0 {
		histgen.Lose(h, history.Value(*lose))
	}
	if err := write(os.Stdout, h); err != nil {
		log.Fatal(err)
	}
}
