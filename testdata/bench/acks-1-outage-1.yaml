version: 1
seed: 742703457155
faults: outage
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, producers: 3, interval: 1.5s}
steps:
  - {wait: 18ms, optional: true}
  - {cut: leader, from: brokers, direction: in, until: isr-shrunk, for: 19ms, optional: true}
  - {isolate: follower, pick: 2, when: isr-grown, within: 1.5 session, until: isr-shrunk, optional: true}
  - {wait: {mark: isr-shrink-proposed}, within: 2.5 session, optional: true}
  - {cut: leader, from: controller, direction: in, for: 1.6 lag, optional: true}
  - {slow: subject, from: brokers, delay: 22ms, optional: true}
  - {wait: {mark: isr-shrink-proposed}, optional: true}
  - {move-leader: follower, pick: 2, after: 0.25 session, optional: true}
  - {kill: leader, after: 1ms, for: 453ms, optional: true}
  - {move-leader: last-leader, after: 1ms, optional: true}
  - {stall: follower, pick: 1, from: brokers, after: 0.05 session, for: 34ms, optional: true}
  - {stall: follower, from: brokers, after: 1ms, optional: true}
  - {wait: 1.3 session, optional: true}
