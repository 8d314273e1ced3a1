# Version 1 of the format, with every key. This file never changes: it must read the same for good.
version: 1
name: every-key
about: Each key of version 1, once.
seed: 7
faults: power
lossy: 2
bug: truncate-to-hw
bug-fixed: true
brokers: 4
elr: false
topics:
  - {name: lax, partitions: 2}
  - {name: strict, rf: 4, settings: {min.insync.replicas: 3}}
settings: {min.insync.replicas: 2, acks: all}
workload: {shape: bursty, producers: 2, consumers: 0, interval: 1s, records: 50, record-bytes: 200, keyed: true, cold-start: true}
steps:
  - {send: a, expect: ok}
  - stop: [2, 3]
  - {send: b, expect: NOT_ENOUGH_REPLICAS}
  - {send: c, acks: 1, async: true}
  - {read: , expect: {records: [a]}}
  - start: 2
  - wait: {isr: [1, 2]}
  - {pause: follower, pick: 1, when: acked, after: 250ms, within: 2 lag, optional: true, until: offline, for: 1.5 session}
  - {cut: leader, from: replica, from-pick: 2, direction: out, traffic: metadata}
  - {isolate: controller, when: {mark: isr-expand, skip: 2}}
  - {slow: 3, from: clients, delay: 1 request + 20s}
  - {power-loss: leader, keep: 50%}
  - {set: {unclean.leader.election.enable: true}, topic: strict, partition: 0}
  - cure
  - elect
  - wait: 5s
  - {wait: online, expect: {leader: 2, isr: [2], elr: []}}
expect: {loss: committed, lost: [a], kept: [c], anomaly: duplicate}
