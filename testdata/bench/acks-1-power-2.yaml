version: 1
seed: 168668554414
faults: power
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, producers: 5, consumers: 2, interval: 5s, record-bytes: 20000}
steps:
  - {wait: 22ms, optional: true}
  - {stop: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 646ms, within: 0.4 session, optional: true}
  - {power-loss: leader, keep: 50%, for: 8ms, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {wait: 1.426s, optional: true}
