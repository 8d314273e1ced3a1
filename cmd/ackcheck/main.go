// Command ackcheck finds out whether Kafka-style replication can lose an acknowledged record.
package main

import (
	"os"

	"github.com/ackcheck/ackcheck/internal/cli"
)

func main() { os.Exit(cli.Main()) }
