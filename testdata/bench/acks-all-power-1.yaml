version: 1
seed: 650194599331
faults: power
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 3, interval: 12s, record-bytes: 600000}
steps:
  - {wait: 1.259s, optional: true}
  - {power-loss: follower, keep: 10%, optional: true}
  - {pause: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, within: 0.4 session, optional: true}
  - {pause: leader, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {wait: 870ms, optional: true}
