version: 1
seed: 747028993952
faults: disk
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 2, consumers: 2, interval: 500ms, record-bytes: 600000}
steps:
  - {wait: 482ms, optional: true}
  - {wait: acked, within: 1.5 session, optional: true}
  - {wipe: 1, for: 221ms, optional: true}
  - {pause: 2, for: 173ms, optional: true}
  - {wait: new-leader, within: 2 session, optional: true}
  - {wait: {mark: log-truncated}, optional: true}
  - {stall: leader, from: controller, direction: in, for: 1.8 session, optional: true}
  - {pause: subject, optional: true}
  - {wait: 1.8 session, optional: true}
  - {move-leader: subject, after: 2ms, optional: true}
  - {wait: 177ms, optional: true}
