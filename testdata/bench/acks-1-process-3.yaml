version: 1
seed: 224151450807
faults: process
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, producers: 2, consumers: 0, interval: 500ms}
steps:
  - {wait: 1.364s, optional: true}
  - {kill: leader, until: isr-shrunk, for: 4ms, optional: true}
  - {slow: leader, from: brokers, delay: 0.4 lag, when: new-leader, within: 1.5 session, until: isr-shrunk, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {slow: leader, from: controller, traffic: metadata, delay: 1.6 session, for: 1.7 session, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {cut: subject, from: brokers, direction: in, for: 2.2 session, optional: true}
  - {kill: leader, when: acked, within: 1.5 session, optional: true}
  - {kill: subject, when: new-leader, within: 1.5 session, until: isr-shrunk, optional: true}
  - {wait: 24ms, optional: true}
