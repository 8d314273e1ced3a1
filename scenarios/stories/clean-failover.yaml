version: 1
about: The leader is killed, an ISR member takes over, and nothing is lost.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - kill: 1
  - {wait: new-leader, expect: {leader: 2, isr: [2, 3]}}
  - {send: b, expect: ok}
  - read: [a, b]
expect: {loss: none, kept: [a, b]}
