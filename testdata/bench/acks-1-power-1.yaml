version: 1
seed: 638340979157
faults: power
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, interval: 2s, record-bytes: 20000}
steps:
  - {wait: 82ms, optional: true}
  - {cut: follower, pick: 1, from: brokers, until: new-leader, optional: true}
  - {cut: follower, pick: 2, from: controller, traffic: metadata, after: 0.15 session, optional: true}
  - {move-leader: follower, pick: 1, optional: true}
  - {move-leader: last-leader, after: 0.15 session, optional: true}
  - {move-leader: last-leader, after: 0.15 session, optional: true}
  - {wait: 0.15 session, optional: true}
  - {power-loss: follower, optional: true}
  - {pause: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, within: 0.4 session, optional: true}
  - {pause: leader, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {wait: 1.3 session, optional: true}
