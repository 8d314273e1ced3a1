version: 1
seed: 860864903592
faults: outage
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 2, consumers: 2, interval: 1s, record-bytes: 20000}
steps:
  - {wait: 109ms, optional: true}
  - {isolate: replica, pick: 1, for: 1.4 session, optional: true}
  - {isolate: replica, pick: 1, after: 1ms, optional: true}
  - {isolate: 2, after: 1.7 session, for: 2.6 session, optional: true}
  - {stall: leader, from: controller, for: 2.1 session, optional: true}
  - {wait: 475ms, optional: true}
  - {wait: {mark: became-leader}, optional: true}
  - {stall: leader, from: controller, traffic: heartbeats, until: new-leader, for: 361ms, optional: true}
  - {stall: leader, from: controller, traffic: proposals, when: {mark: isr-expansion-proposed}, within: 1.5 session, optional: true}
  - {move-leader: subject, after: 97ms, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {cut: leader, from: controller, traffic: proposals, for: 2.9 session, optional: true}
  - {cut: subject, from: brokers, direction: in, optional: true}
  - {stall: leader, optional: true}
  - {wait: 729ms, optional: true}
