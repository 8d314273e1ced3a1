version: 1
about: An unclean election makes a replica that missed a committed record the leader, and the others delete it.
settings: {min.insync.replicas: 2, unclean.leader.election.enable: true}
steps:
  - {send: a, expect: ok}
  - stop: 3
  - wait: {isr: [1, 2]}
  - {send: b, after: 3s, expect: ok}
  - kill: [1, 2]
  - {start: 3, when: offline}
  - {wait: new-leader, expect: {leader: 3}}
expect: {loss: committed, lost: [b], kept: [a]}
