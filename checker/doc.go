// Package checker finds anomalies in a history, and knows nothing else about the run.
//
// # Linearizability
//
// The sweep takes one pass. A record was appended no earlier than the call of its send, or of a read that found the
// log without it; and no later than the return of its acks=all success, or of a read that had it. A history is
// linearizable exactly if no record's earliest time is after the latest time of one at the same or a higher offset.
//
// Porcupine, the reference, gets the log in windows of 32 offsets. Sends of unknown outcome are first resolved from
// the reads, and one extra append carries the latest call time of the earlier windows. A window that takes 2^20 steps
// is tried again with each read pinned to one end of its interval, and after that is a doubt.
package checker
