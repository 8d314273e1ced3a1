version: 1
name: epoch-reply-without-epoch
seed: 202977169059
faults: process
bug: epoch-reply-without-epoch
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 3, consumers: 0, interval: 500ms}
steps:
  - {cut: 2, from: brokers}
  - {move-leader: 2, after: 0.5 session}
  - {move-leader: 1, after: 0.5 session}
expect: {loss: none, anomaly: inconsistent-offsets}
