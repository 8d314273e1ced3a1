version: 1
name: last-replica-standing
seed: 633858050163
faults: power
elr: false
settings: {min.insync.replicas: 2}
steps:
  - send: x
  - {pause: 2, after: 1s}
  - {power-loss: 1, when: isr-settled}
  - isolate: 3
  - {cure: oldest, when: offline}
expect: {loss: committed}
