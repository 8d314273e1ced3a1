version: 1
seed: 754050087094
faults: outage
settings: {min.insync.replicas: 2}
workload: {shape: bursty, consumers: 0, interval: 1s, record-bytes: 600000}
steps:
  - {wait: 237ms, optional: true}
  - {wait: acked, within: 1.5 session, optional: true}
  - {power-loss: 1, keep: 60%, for: 2ms, optional: true}
  - {power-loss: 2, for: 54ms, optional: true}
  - {power-loss: 3, keep: 20%, for: 16ms, optional: true}
  - {wait: new-leader, within: 2 session, optional: true}
  - {wait: {mark: isr-member-lacks-commit}, optional: true}
  - {stall: leader, from: controller, traffic: proposals, for: 1.6 lag, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {cut: leader, from: brokers, after: 0.25 session, optional: true}
  - {slow: last-leader, from: brokers, delay: 219ms, after: 0.1 session, for: 1.2 session, optional: true}
  - {move-leader: follower, after: 0.3 session, optional: true}
  - {wait: 16ms, optional: true}
