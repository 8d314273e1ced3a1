// Package search runs many scenarios: it draws them in blocks, builds on what they
// reach, shrinks what fails, and tries it again under changed settings.
//
// # Method
//
// A fresh run draws a workload, the speeds of the network and the disks, tactics, and its weather: a delay on some
// kinds of traffic for the whole run. At each mark and each change that a broker learns of, the simulator notes how
// each replica differs from the controller and the leader. Those differences are a situation, and the corpus keeps
// the shortest way to each. A later run replays the way to a rare or tense one, and makes one of three moves:
//
//   - It holds up the news to the replica that differs, and strikes with up to seven quick faults. Two runs in five
//     leave out half of the kinds of fault, which is swarm testing.
//   - It splices on the faults of another run.
//   - It keeps a replica that lacks a commit from catching up, and has it elected. The marks of such dangerous states
//     only guide the search: a verdict rests on what clients saw.
//
// A corpus lasts for a lineage of 8,192 runs, which depends only on the seed, the cell and its own number. So jobs
// and shards do not change the result, and memory does not grow. A shorter search is dealt to shards in blocks of
// 512, and each replays the blocks before its own.
//
// Shrinking may use 30 million events for each cell. Nine of its ten timings are as irregular as real brokers, and
// five of them slow each restart by three sessions. A robust scenario is preferred to a fragile one with one fault
// fewer.
//
// An exhaustive search follows each step with a write. A step cures the oldest fault, moves the leader, or strikes:
// with a pause, an isolation, a cut from the controller or the class's unclean stop; at the leader, a follower or a
// replica outside the ISR; at once or after the ISR has settled.
package search
