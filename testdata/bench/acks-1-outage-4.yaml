version: 1
seed: 547680697661
faults: outage
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, producers: 2, consumers: 0, interval: 2s, record-bytes: 20000}
steps:
  - {wait: 8ms, optional: true}
  - {stop: follower, optional: true}
  - {kill: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 56ms, within: 0.4 session, optional: true}
  - {power-loss: leader, for: 126ms, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {move-leader: subject, after: 41ms, optional: true}
  - {cut: subject, from: brokers, for: 0.4 session, optional: true}
  - {stall: leader, from: controller, traffic: heartbeats, for: 1.3 session, optional: true}
  - {wait: 1.3 session, optional: true}
