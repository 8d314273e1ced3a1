version: 1
about: >-
  Redpanda's kafka-fsync demonstration on Kafka 3.4. With the controller away, two brokers go down and the
  leader loses the end of its log; it leads again. Published: an acknowledged record is lost, though
  broker 2's copy was never damaged.
elr: false
steps:
  - move-leader: 3
  - {kill: 1, when: {leader: 3}}
  - wait: {isr: [2, 3]}
  - {send: a, expect: ok}
  - {send: b, expect: ok}
  - stop: controller
  - kill: 2
  - {power-loss: 3, keep: 50%, after: 3s}
  - start: 3
  - {start: controller, after: 15s}
  - wait: {isr: [3]}
  - {start: 1, when: online}
expect: {loss: committed, lost: [b], kept: [a]}
