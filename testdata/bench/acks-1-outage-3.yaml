version: 1
seed: 996404682649
faults: outage
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, producers: 2, interval: 500ms, record-bytes: 20000, cold-start: true}
steps:
  - {wait: 2ms, optional: true}
  - {slow: follower, from: brokers, delay: 0.15 lag, optional: true}
  - {cut: follower, pick: 1, from: controller, traffic: metadata, after: 0.3 session, optional: true}
  - {move-leader: follower, optional: true}
  - {move-leader: last-leader, after: 0.3 session, optional: true}
  - {move-leader: last-leader, after: 0.3 session, optional: true}
  - {wait: 0.3 session, optional: true}
  - {isolate: follower, optional: true}
  - {isolate: follower, pick: 1, optional: true}
  - {wait: isr-settled, within: 1.7 lag, optional: true}
  - {wait: acked, within: 0.4 session, optional: true}
  - {kill: leader, optional: true}
  - {cure: , when: offline, within: 1.5 session, optional: true}
  - {wait: offline, within: 1.3 session, optional: true}
  - {wait: online, within: 2 session, optional: true}
  - {wait: 378ms, optional: true}
