version: 1
seed: 362983489055
faults: process
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 2, interval: 500ms, record-bytes: 600000}
steps:
  - {wait: 30ms, optional: true}
  - {cut: leader, from: brokers, after: 63ms, until: acked, optional: true}
  - {kill: leader, after: 13ms, optional: true}
  - {stall: leader, from: controller, direction: in, after: 414ms, for: 34ms, optional: true}
  - {wait: 464ms, optional: true}
