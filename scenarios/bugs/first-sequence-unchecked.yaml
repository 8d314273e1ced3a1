version: 1
name: first-sequence-unchecked
seed: 714404287066
faults: process
bug: first-sequence-unchecked
settings: {min.insync.replicas: 2}
workload:
  shape: steady
  producers: 3
  consumers: 0
  interval: 500ms
  record-bytes: 20000
  cold-start: true
steps:
  - wait: 178ms
  - {move-leader: 3, after: 0.4 session}
  - {move-leader: 1, after: 0.4 session}
  - wait: 0.5 session
expect: {loss: none, anomaly: nonmonotonic-send}
