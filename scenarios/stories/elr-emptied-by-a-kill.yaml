version: 1
about: The same, but the ELR member was killed. It registers as unclean too, and the last known leader is elected without the record.
settings: {min.insync.replicas: 2}
steps:
  - pause: 3
  - wait: {isr: [1, 2]}
  - {send: a, expect: ok}
  - kill: 2
  - {wait: {isr: [1]}, expect: {leader: 1, elr: [2]}}
  - power-loss: 1
  - {wait: offline, expect: {isr: [], elr: [1, 2]}}
  - start: 1
  - {wait: {elr: [2]}, after: 1 session, expect: {leader: none}}
  - start: 2
  - wait: {leader: 1}
expect: {loss: committed, lost: [a]}
