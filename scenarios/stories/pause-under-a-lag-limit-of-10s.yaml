version: 1
about: A pause of 15 s outlasts a lag limit of 10 s, so the leader drops the follower.
# The session outlasts the pause, or the controller would fence the broker first.
settings: {min.insync.replicas: 2, replica.lag.time.max.ms: 10000, broker.session.timeout.ms: 60000}
steps:
  - {send: a, expect: ok}
  # The leader looks every 5 s, so 15 s without a fetch is the least that it is sure to notice.
  - {pause: 3, for: 15s, after: 2s}
  - {send: b, expect: {outcome: ok, isr: [1, 2]}}
  - wait: isr-full
expect: {loss: none, kept: [a, b]}
