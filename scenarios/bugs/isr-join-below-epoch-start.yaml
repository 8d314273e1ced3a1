version: 1
name: isr-join-below-epoch-start
seed: 604787331571
faults: process
bug: isr-join-below-epoch-start
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 2, consumers: 2, interval: 2s, record-bytes: 600000}
steps:
  - {kill: 2, after: 1s}
  - wait: isr-settled
  - {kill: 1, after: 4ms, for: 1s}
  - {kill: 3, for: 1s}
  - cure
  - {isolate: 2, when: isr-settled}
  - {stop: 1, after: 1s}
expect: {loss: committed}
