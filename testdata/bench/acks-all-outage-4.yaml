version: 1
seed: 343257396169
faults: outage
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 2, interval: 2s, record-bytes: 20000}
steps:
  - {wait: 1.433s, optional: true}
  - {stop: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 34ms, within: 0.4 session, optional: true}
  - {power-loss: leader, for: 151ms, optional: true}
  - {kill: follower, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {kill: last-leader, when: acked, after: 277ms, within: 1.5 session, for: 2.6 session, optional: true}
  - {slow-disk: follower, pick: 1, delay: 1ms, until: acked, for: 187ms, optional: true}
  - {wait: 1.3 session, optional: true}
