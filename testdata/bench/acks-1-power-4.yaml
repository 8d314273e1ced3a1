version: 1
seed: 840156621515
faults: power
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, producers: 2, consumers: 0, interval: 2s, record-bytes: 600000}
steps:
  - {wait: 2ms, optional: true}
  - {wait: acked, within: 1.5 session, optional: true}
  - {power-loss: 2, after: 41ms, for: 5ms, optional: true}
  - {pause: 3, after: 41ms, for: 3ms, optional: true}
  - {isolate: 1, after: 41ms, for: 188ms, optional: true}
  - {wait: {mark: watermark-waits-outside-isr}, optional: true}
  - {stop: controller, optional: true}
  - {cut: subject, from: brokers, optional: true}
  - {wait: 1.453s, optional: true}
