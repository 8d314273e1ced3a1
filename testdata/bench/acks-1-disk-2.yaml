version: 1
seed: 256176000889
faults: disk
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, producers: 5, interval: 20s}
steps:
  - {wait: 47ms, optional: true}
  - {pause: follower, pick: 2, until: isr-settled, for: 951ms, optional: true}
  - {wait: {mark: isr-expansion-proposed}, within: 2.5 session, optional: true}
  - {slow: leader, from: controller, delay: 0.9 session, for: 1.8 session, optional: true}
  - {wipe: subject, optional: true}
  - {cut: subject, from: brokers, optional: true}
  - {wait: 1.8 session, optional: true}
  - {move-leader: subject, after: 6ms, optional: true}
  - {wait: 1.3 session, optional: true}
