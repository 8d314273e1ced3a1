version: 1
seed: 1086279629127
faults: process
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 2, interval: 2s}
steps:
  - {wait: 3ms, optional: true}
  - {pause: leader, until: isr-shrunk, for: 11ms, optional: true}
  - {stall: leader, when: acked, within: 1.5 session, until: new-leader, for: 1.939s, optional: true}
  - {wait: {mark: isr-expansion-proposed}, within: 2.5 session, optional: true}
  - {stall: leader, from: controller, traffic: heartbeats, for: 2 session, optional: true}
  - {kill: subject, for: 14ms, optional: true}
  - {cut: subject, from: brokers, optional: true}
  - {wait: 2 session, optional: true}
  - {cut: leader, from: controller, after: 331ms, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {cut: leader, from: controller, for: 22ms, optional: true}
  - {kill: subject, optional: true}
  - {cut: subject, from: brokers, after: 496ms, optional: true}
  - {wait: 1.3 session, optional: true}
