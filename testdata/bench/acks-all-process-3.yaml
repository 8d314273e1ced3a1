version: 1
seed: 1061721043179
faults: process
settings: {min.insync.replicas: 2}
workload: {shape: bursty, producers: 2, interval: 2s}
steps:
  - {wait: 1.926s, optional: true}
  - {stop: follower, until: new-leader, optional: true}
  - {isolate: leader, when: isr-grown, within: 1.5 session, until: isr-shrunk, optional: true}
  - {wait: {mark: isr-shrink-proposed}, within: 2.5 session, optional: true}
  - {pause: follower, pick: 1, for: 1.2 session, optional: true}
  - {kill: leader, for: 69ms, optional: true}
  - {wait: 458ms, optional: true}
