version: 1
seed: 864166726686
faults: process
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, producers: 2, consumers: 0, interval: 2s}
steps:
  - {wait: 62ms, optional: true}
  - {wait: acked, within: 1.5 session, optional: true}
  - {kill: 1, for: 28ms, optional: true}
  - {kill: 2, for: 3ms, optional: true}
  - {kill: 3, for: 16ms, optional: true}
  - {wait: new-leader, within: 2 session, optional: true}
  - {stop: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {pause: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 51ms, within: 0.4 session, optional: true}
  - {isolate: leader, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {wait: 63ms, optional: true}
