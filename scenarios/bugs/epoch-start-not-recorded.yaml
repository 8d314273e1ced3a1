version: 1
name: epoch-start-not-recorded
seed: 965697484394
faults: process
bug: epoch-start-not-recorded
settings: {min.insync.replicas: 2}
workload: {shape: steady, consumers: 0, interval: 500ms}
steps:
  - {slow: 3, from: brokers, delay: 0.35 lag}
  - {move-leader: 3, after: 0.5 session}
  - {move-leader: 1, after: 0.5 session}
  - {move-leader: 3, when: {mark: fetch-from-older-epoch}}
expect: {loss: committed}
