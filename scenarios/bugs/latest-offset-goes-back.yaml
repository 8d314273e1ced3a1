version: 1
name: latest-offset-goes-back
seed: 202977169059
faults: process
bug: latest-offset-goes-back
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 3, consumers: 2, interval: 500ms}
steps:
  - {cut: 2, from: brokers}
  - {move-leader: 2, after: 0.5 session}
  - wait: 0.5 session
  - {wait: new-leader, optional: true}
expect: {loss: none, anomaly: latest-offset-regression}
