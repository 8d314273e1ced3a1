version: 1
about: Two copies satisfy min ISR, yet the write is not acknowledged until the third replica has left the ISR.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - pause: 3
  - {send: b, expect: {outcome: ok, isr: [1, 2]}}
expect: {loss: none, kept: [a, b]}
