version: 1
name: unfenced-follower-fetch
seed: 566615812148
faults: process
bug: unfenced-follower-fetch
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 2, consumers: 0, interval: 500ms}
steps:
  - {stall: 2, until: new-leader}
  - {cut: 3, from: controller, after: 0.5 session}
  - move-leader: 2
  - {move-leader: 1, after: 0.3 session}
expect: {loss: none, anomaly: inconsistent-offsets}
