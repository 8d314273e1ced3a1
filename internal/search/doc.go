// Package search runs many scenarios: it draws them in blocks, builds on what they
// reach, shrinks what fails, and tries it again under changed settings.
//
// # Method
//
// A corpus lasts for a lineage of 8,192 runs, which depends only on the seed, the cell and its own number. So jobs
// and shards do not change the result, and memory does not grow. A shorter search is dealt to shards in blocks of
// 512, and each replays the blocks before its own.
//
// Shrinking may use 30 million events for each cell. Nine of its ten timings are as irregular as real brokers, and
// five of them slow each restart by three sessions. A robust scenario is preferred to a fragile one with one fault
// fewer.
package search
