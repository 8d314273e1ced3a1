version: 1
about: Two replicas commit a record and freeze, and an unclean election picks the third, which never had it.
settings: {min.insync.replicas: 2, unclean.leader.election.enable: true}
steps:
  - send: a
  - {isolate: 3, after: 1s}
  - {send: b, when: {isr: [1, 2]}}
  - {pause: [1, 2], after: 1s}
  - {cure: 3, when: offline}
  - wait: online
expect: {loss: committed, lost: [b], kept: [a]}
