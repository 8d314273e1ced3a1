version: 1
name: stale-broker-epoch-joins-isr
seed: 967568689986
faults: power
bug: stale-broker-epoch-joins-isr
settings: {min.insync.replicas: 2}
steps:
  - send: x
  - {isolate: 2, after: 1s, until: isr-settled, for: 1s}
  - {stall: 1, traffic: proposals, when: {mark: isr-expansion-proposed}, for: 1.4 session}
  - {power-loss: 2, for: 1s}
  - {cut: 2, from: brokers}
  - wait: 1.5 session
  - {move-leader: 2, after: 1s}
expect: {loss: committed}
