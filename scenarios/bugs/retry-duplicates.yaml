version: 1
name: retry-duplicates
seed: 353741936733
faults: process
bug: retry-duplicates
settings: {min.insync.replicas: 2}
steps:
  - kill: 2
  - {send: x, async: true}
  - {kill: 1, when: isr-settled}
expect: {loss: none, anomaly: duplicate}
