version: 1
seed: 573473469178
faults: outage
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 3, consumers: 2, interval: 750ms}
steps:
  - {wait: 802ms, optional: true}
  - {wait: acked, within: 1.5 session, optional: true}
  - {kill: 3, after: 44ms, for: 46ms, optional: true}
  - {power-loss: 1, after: 44ms, for: 0.8 session, optional: true}
  - {power-loss: 2, after: 44ms, for: 1.606s, optional: true}
  - {wait: new-leader, within: 2 session, optional: true}
  - {wait: 1ms, optional: true}
