version: 1
seed: 810125258041
faults: power
settings: {min.insync.replicas: 2}
workload: {shape: bursty, interval: 2s, record-bytes: 20000}
steps:
  - {wait: 4ms, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 14ms, within: 0.4 session, optional: true}
  - {power-loss: leader, keep: 30%, optional: true}
  - {pause: follower, optional: true}
  - {pause: follower, pick: 1, optional: true}
  - {cure: , when: offline, within: 1.5 session, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: {mark: isr-member-lacks-commit}, optional: true}
  - {stall: leader, from: controller, direction: in, for: 1.3 session, optional: true}
  - {pause: subject, optional: true}
  - {slow: subject, from: brokers, delay: 5ms, optional: true}
  - {wait: 1.3 session, optional: true}
  - {move-leader: subject, after: 62ms, optional: true}
  - {wait: 1.3 session, optional: true}
