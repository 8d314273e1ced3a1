version: 1
seed: 24794474540
faults: process
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, interval: 250ms, record-bytes: 20000}
steps:
  - {wait: 16ms, optional: true}
  - {cut: follower, from: brokers, optional: true}
  - {cut: follower, pick: 1, from: brokers, direction: in, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {stop: leader, for: 708ms, optional: true}
  - {wait: {mark: latest-offset-withheld}, optional: true}
  - {isolate: followers, direction: out, until: isr-grown, for: 142ms, optional: true}
  - {wait: 1.751s, optional: true}
