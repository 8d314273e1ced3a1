version: 1
seed: 891193171721
faults: power
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 2, consumers: 2, interval: 500ms}
steps:
  - {wait: 19ms, optional: true}
  - {cut: follower, from: brokers, until: new-leader, optional: true}
  - {pause: follower, pick: 1, after: 0.1 session, optional: true}
  - {move-leader: follower, optional: true}
  - {wait: {mark: log-truncated}, optional: true}
  - {stall: leader, from: controller, traffic: proposals, for: 1.3 session, optional: true}
  - {power-loss: subject, for: 123ms, optional: true}
  - {stall: subject, from: brokers, optional: true}
  - {wait: {mark: isr-member-lacks-commit}, optional: true}
  - {cut: leader, from: controller, direction: in, for: 1.2 lag, optional: true}
  - {stop: subject, for: 490ms, optional: true}
  - {stall: subject, from: brokers, optional: true}
  - {wait: 1.2 lag, optional: true}
  - {isolate: leader, after: 57ms, optional: true}
  - {wait: 1.3 session, optional: true}
