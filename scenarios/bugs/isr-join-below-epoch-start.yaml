version: 1
name: isr-join-below-epoch-start
faults: process
bug: isr-join-below-epoch-start
settings: {min.insync.replicas: 2}
steps:
  - send: a
  - {cut: 3, from: brokers, direction: in, after: 2s}
  - send: b
  # Broker 2 takes over before it hears that b is committed, and broker 3 has reached its watermark.
  - {cut: 1, from: 2}
  - move-leader: 2
  - {move-leader: 3, when: isr-full, within: 10s, optional: true}
  - wait: 5s
expect: {loss: committed}
