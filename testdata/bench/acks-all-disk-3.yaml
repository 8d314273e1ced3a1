version: 1
seed: 452944422032
faults: disk
settings: {min.insync.replicas: 2}
workload: {shape: bursty, interval: 1s, record-bytes: 600000}
steps:
  - {wait: 209ms, optional: true}
  - {stop: follower, pick: 1, until: isr-shrunk, optional: true}
  - {pause: leader, when: acked, within: 1.5 session, until: isr-shrunk, optional: true}
  - {wait: {mark: became-leader}, optional: true}
  - {wipe: subject, optional: true}
  - {stall: leader, from: controller, traffic: metadata, until: isr-shrunk, for: 5ms, optional: true}
  - {wait: {mark: isr-member-lacks-commit}, optional: true}
  - {move-leader: follower, pick: 1, after: 72ms, optional: true}
  - {move-leader: follower, pick: 2, after: 24ms, optional: true}
  - {slow: leader, from: brokers, delay: 0.1 lag, after: 0.3 session, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {move-leader: follower, pick: 1, after: 11ms, optional: true}
  - {move-leader: follower, pick: 2, after: 0.25 session, optional: true}
  - {slow: follower, pick: 2, from: controller, delay: 1.3 session, after: 0.4 session, optional: true}
  - {move-leader: last-leader, after: 326ms, optional: true}
  - {move-leader: follower, after: 1.564s, optional: true}
  - {cure: , after: 143ms, optional: true}
  - {wait: 1.3 session, optional: true}
