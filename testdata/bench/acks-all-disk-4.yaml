version: 1
seed: 896908262196
faults: disk
settings: {min.insync.replicas: 2}
workload: {shape: steady, producers: 2, interval: 4s, record-bytes: 600000}
steps:
  - {wait: 12ms, optional: true}
  - {wait: acked, within: 1.5 session, optional: true}
  - {wipe: 3, for: 22ms, optional: true}
  - {stop: 1, for: 1.4 lag, optional: true}
  - {stop: 2, for: 108ms, optional: true}
  - {wait: {mark: isr-member-lacks-commit}, optional: true}
  - {isolate: follower, pick: 2, for: 1.309s, optional: true}
  - {cut: subject, from: brokers, when: isr-grown, within: 1.5 session, for: 1.5 lag, optional: true}
  - {move-leader: subject, optional: true}
  - {wait: 1.3 session, optional: true}
