version: 1
about: A pause of 15 s is within a lag limit of 30 s, so the follower stays in the ISR and the write waits for it.
# The session outlasts the pause, or the controller would fence the broker first.
settings: {min.insync.replicas: 2, replica.lag.time.max.ms: 30000, broker.session.timeout.ms: 60000}
steps:
  - {send: a, expect: ok}
  - {pause: 3, for: 15s, after: 2s}
  - {send: b, expect: {outcome: ok, isr: [1, 2, 3]}}
  - wait: isr-full
expect: {loss: none, kept: [a, b]}
