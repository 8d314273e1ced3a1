// Package checker finds anomalies in a history, and knows nothing else about the run.
package checker

// Method chooses how linearizability is checked.
type Method string

// The two implementations of the linearizability check.
const (
	Sweep     Method = "sweep"
	Porcupine Method = "porcupine"
)

// Options tunes a check. The zero Options is the default.
type Options struct {
	// Linearizability is Sweep when empty.
	Linearizability Method
	// StrictReads makes a stale read an anomaly.
	StrictReads bool
}
