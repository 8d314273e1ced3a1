// Package scenarios holds the shipped scenario files.
package scenarios

import "embed"

// Findings has the folder findings, with a scenario for each of Kafka's known flaws.
//
//go:embed findings/*.yaml
var Findings embed.FS
