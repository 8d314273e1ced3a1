version: 1
name: pending-isr-member-ignored
seed: 52150042852
faults: process
bug: pending-isr-member-ignored
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 2, consumers: 0, interval: 500ms}
steps:
  - {cut: 3, from: controller, until: isr-settled}
  - {stall: 1, traffic: proposals, when: {mark: isr-expansion-proposed}, for: 1.1 lag}
  - {cut: 3, from: brokers}
  - wait: 1.5 lag
  - {move-leader: 3, after: 1s}
expect: {loss: committed}
