version: 1
seed: 323692311335
faults: process
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 2, consumers: 2, interval: 2s}
steps:
  - {wait: 131ms, optional: true}
  - {move-leader: follower, pick: 2, after: 208ms, optional: true}
  - {cut: follower, pick: 1, from: controller, traffic: metadata, after: 4ms, for: 1.5 lag, optional: true}
  - {stop: follower, after: 36ms, optional: true}
  - {stall: last-leader, from: controller, traffic: heartbeats, after: 496ms, for: 1 session, optional: true}
  - {cut: follower, pick: 1, from: brokers, after: 0.35 session, optional: true}
  - {move-leader: last-leader, after: 15ms, optional: true}
  - {kill: leader, after: 0.15 session, for: 2.9 session, optional: true}
  - {wait: 1.025s, optional: true}
