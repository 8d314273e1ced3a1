version: 1
about: The leader commits a record alone and freezes, and an unclean election picks a replica that never had it.
settings: {min.insync.replicas: 1, unclean.leader.election.enable: true}
steps:
  - send: a
  - {isolate: [2, 3], after: 1s}
  - {send: b, when: {isr: [1]}}
  - {pause: 1, after: 1s}
  - {cure: [2, 3], when: offline}
  - wait: online
expect: {loss: committed, lost: [b], kept: [a]}
