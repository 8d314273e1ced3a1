version: 1
about: Under min ISR, acks=all is refused. acks=1 is accepted, but cannot be read until a follower is back.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - stop: [2, 3]
  - wait: {isr: [1]}
  - {send: b, after: 2s, expect: NOT_ENOUGH_REPLICAS}
  - {send: c, acks: 1, expect: ok}
  - read: [a]
  - start: 2
  - wait: {isr: [1, 2]}
  - {send: d, expect: ok}
  - read: [a, c, d]
expect: {loss: none, kept: [a, c, d]}
