version: 1
seed: 238624081324
faults: power
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, interval: 2s, record-bytes: 20000}
steps:
  - {wait: 166ms, optional: true}
  - {cure: , after: 10ms, optional: true}
  - {cure: , after: 0.15 session, optional: true}
  - {stall: follower, pick: 2, from: controller, traffic: proposals, after: 6ms, optional: true}
  - {wait: 1.599s, optional: true}
