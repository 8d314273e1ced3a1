version: 1
seed: 188308584701
faults: power
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 5, consumers: 0, interval: 1.25s}
steps:
  - {wait: 869ms, optional: true}
  - {pause: leader, until: isr-shrunk, for: 14ms, optional: true}
  - {wait: {mark: log-truncated}, optional: true}
  - {cut: leader, from: controller, optional: true}
  - {slow-disk: follower, pick: 1, delay: 6ms, for: 1.6 lag, optional: true}
  - {stall: leader, from: controller, direction: in, for: 10ms, optional: true}
  - {wait: {mark: watermark-frozen-under-min-isr}, optional: true}
  - {move-leader: follower, after: 0.3 session, optional: true}
  - {move-leader: last-leader, after: 3ms, optional: true}
  - {move-leader: follower, pick: 1, after: 0.4 session, optional: true}
  - {cure: , after: 0.1 session, optional: true}
  - {move-leader: last-leader, after: 0.05 session, optional: true}
  - {wait: {mark: became-leader}, optional: true}
  - {cut: leader, from: controller, traffic: proposals, for: 1.1 lag, optional: true}
  - {cut: subject, from: brokers, optional: true}
  - {wait: 1.1 lag, optional: true}
  - {isolate: leader, after: 1ms, optional: true}
  - {wait: {mark: isr-shrink-proposed}, optional: true}
  - {stall: leader, from: controller, traffic: metadata, for: 1.8 session, optional: true}
  - {cut: subject, from: brokers, optional: true}
  - {wait: {mark: became-leader}, optional: true}
  - {cut: leader, from: controller, direction: in, for: 1.9 session, optional: true}
  - {power-loss: subject, optional: true}
  - {cut: subject, from: brokers, direction: in, optional: true}
  - {wait: 1.9 session, optional: true}
  - {move-leader: subject, after: 20ms, optional: true}
  - {wait: 1.3 session, optional: true}
