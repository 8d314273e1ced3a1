// Package conformance holds the model to account. It plays scenarios in the
// simulator and on real brokers, and compares what they lose and how each partition
// changes. A scenario that loses records is paired with a control, which must lose none.
//
// A control changes as few settings as it can, preferring in this order acks=all, unclean election off, ELR on, a
// higher min ISR and flush.messages=1. Its steps are optional, since an election that they wait for may rightly never
// come. Without a workload it sends one record first, so that there is something to lose. Its elect and set steps
// only wait, no send has its own acks, and it expects only that nothing is lost.
//
// A file that was written for another release loses its expectations, and the model alone says what should happen.
package conformance
