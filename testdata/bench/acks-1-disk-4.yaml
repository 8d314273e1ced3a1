version: 1
seed: 129281921033
faults: disk
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, interval: 2s}
steps:
  - {wait: 572ms, optional: true}
  - {stall: follower, pick: 1, from: brokers, until: new-leader, optional: true}
  - {stop: follower, pick: 2, after: 0.15 session, optional: true}
  - {move-leader: follower, pick: 1, optional: true}
  - {move-leader: follower, after: 0.15 session, optional: true}
  - {move-leader: last-leader, after: 0.15 session, optional: true}
  - {wait: 0.15 session, optional: true}
  - {wait: 1.3 session, optional: true}
