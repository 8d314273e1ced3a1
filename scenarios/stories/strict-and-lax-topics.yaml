version: 1
about: On one cluster with two brokers down, a topic with min ISR 2 refuses writes while one with the default takes them.
topics:
  - {name: strict, rf: 3, settings: {min.insync.replicas: 2}}
  - {name: lax, rf: 3}
steps:
  - stop: [2, 3]
  - {wait: {isr: [1]}, topic: strict}
  - {wait: {isr: [1]}, topic: lax}
  - {send: a, topic: lax, after: 2s, expect: ok}
  - {send: b, topic: strict, expect: NOT_ENOUGH_REPLICAS}
  - {set: {min.insync.replicas: 1}, topic: strict}
  - {send: c, topic: strict, after: 2s, expect: ok}
expect: {loss: none, kept: [a, c]}
