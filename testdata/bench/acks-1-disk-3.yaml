version: 1
seed: 664453235324
faults: disk
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, producers: 2, interval: 2s, record-bytes: 20000}
steps:
  - {wait: 64ms, optional: true}
  - {stall: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {pause: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 26ms, within: 0.4 session, optional: true}
  - {wipe: leader, for: 2ms, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {wait: 7ms, optional: true}
