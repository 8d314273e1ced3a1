version: 1
name: isr-join-below-epoch-start
seed: 279793041351
faults: process
bug: isr-join-below-epoch-start
settings: {min.insync.replicas: 2}
workload: {shape: steady, consumers: 0, interval: 1s}
steps:
  - {pause: 1, until: new-leader}
  - {pause: 2, when: acked, until: isr-shrunk}
  - {stall: 1, when: new-leader, until: new-leader}
  - {cut: 3, from: brokers, when: isr-settled}
  - {move-leader: 2, after: 1s}
  - {kill: 2, when: isr-grown}
expect: {loss: committed}
