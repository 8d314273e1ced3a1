version: 1
name: hw-advances-under-min-isr
seed: 497973363018
faults: process
bug: hw-advances-under-min-isr
rf: 2
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, interval: 500ms}
steps:
  - pause: 2
  - {wait: new-leader, after: 1s, optional: true}
  - kill: 1
expect: {loss: committed}
