version: 1
about: A follower that cannot fetch is dropped by the leader, though its heartbeats go on. It rejoins once it has caught up.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - {cut: 3, from: brokers}
  - {send: b, expect: {outcome: ok, leader: 1}}
  - wait: {isr: [1, 2]}
  - {send: c, expect: ok}
  - cure: 3
  - wait: {isr: [1, 2, 3]}
  - read: [a, b, c]
expect: {loss: none, kept: [a, b, c]}
