version: 1
seed: 781260346561
faults: disk
settings: {min.insync.replicas: 2}
workload: {shape: bursty, consumers: 2, interval: 500ms}
steps:
  - {wait: 519ms, optional: true}
  - {pause: leader, until: new-leader, for: 1.438s, optional: true}
  - {wait: {mark: became-leader}, within: 2.5 session, optional: true}
  - {cut: leader, from: controller, traffic: proposals, for: 1.1 lag, optional: true}
  - {wait: 1.1 lag, optional: true}
  - {move-leader: subject, after: 9ms, optional: true}
  - {wait: 1.3 session, optional: true}
