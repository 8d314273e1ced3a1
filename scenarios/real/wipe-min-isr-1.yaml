version: 1
about: At min ISR 1 the ISR shrinks to the leader, whose disk is then replaced, and the others truncate to its empty log.
settings: {min.insync.replicas: 1}
steps:
  - send: a
  - {isolate: [2, 3], after: 1s}
  - {wipe: 1, when: {isr: [1]}}
  - {start: 1, when: offline}
  # Real brokers elect the wiped broker only once another is unfenced after it.
  - {wait: online, within: 2 session, optional: true}
expect: {loss: committed, lost: [a]}
