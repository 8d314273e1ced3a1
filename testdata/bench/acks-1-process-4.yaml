version: 1
seed: 634474919116
faults: process
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, producers: 2, consumers: 2, interval: 500ms}
steps:
  - {wait: 1ms, optional: true}
  - {kill: follower, optional: true}
  - {cut: follower, pick: 1, from: controller, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 2ms, within: 0.4 session, optional: true}
  - {kill: leader, for: 7ms, optional: true}
  - {wait: {mark: registration-refused-as-duplicate}, optional: true}
  - {pause: leader, until: new-leader, for: 111ms, optional: true}
  - {move-leader: subject, after: 62ms, optional: true}
  - {wait: 16ms, optional: true}
