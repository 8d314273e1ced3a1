version: 1
seed: 981059625333
faults: disk
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: bursty, producers: 5, consumers: 2, interval: 2.5s}
steps:
  - {wait: 50ms, optional: true}
  - {slow: follower, pick: 2, from: brokers, delay: 0.1 lag, until: isr-settled, for: 4ms, optional: true}
  - {wait: {mark: isr-expansion-proposed}, within: 2.5 session, optional: true}
  - {reset: 3, optional: true}
  - {cut: subject, from: brokers, for: 2.1 session, optional: true}
  - {wipe: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {pause: follower, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, after: 1.288s, within: 0.4 session, optional: true}
  - {stop: leader, optional: true}
  - {cure: , when: offline, within: 1.5 session, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {wait: 1.3 session, optional: true}
