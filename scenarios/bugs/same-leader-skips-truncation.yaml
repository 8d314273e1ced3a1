version: 1
name: same-leader-skips-truncation
seed: 965697484394
faults: process
bug: same-leader-skips-truncation
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 2, consumers: 0, interval: 4s}
steps:
  - {slow: 3, from: brokers, delay: 0.35 lag}
  - {isolate: 2, after: 0.35 session}
  - move-leader: 3
  - {move-leader: 1, after: 0.5 session}
  - move-leader: 3
  - {isolate: [2, 3], when: {mark: log-truncated, skip: 1}, until: new-leader, for: 2ms}
  - wait: 1.5 session
expect: {loss: committed}
