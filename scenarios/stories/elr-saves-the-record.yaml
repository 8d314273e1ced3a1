version: 1
about: The last ISR member loses power. The partition waits for the paused ELR member, which has everything.
settings: {min.insync.replicas: 2}
steps:
  - pause: 3
  - wait: {isr: [1, 2]}
  - {send: a, expect: ok}
  - pause: 2
  - {wait: {isr: [1]}, expect: {leader: 1, elr: [2]}}
  - power-loss: 1
  - {wait: offline, expect: {isr: [], elr: [1, 2]}}
  - start: 1
  - {wait: {elr: [2]}, after: 1 session, expect: {leader: none}}
  - resume: 2
  - wait: {leader: 2}
expect: {loss: none, kept: [a]}
