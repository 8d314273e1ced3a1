version: 1
about: A kill and a power loss empty the ELR, and the last known leader is elected without its unflushed tail.
settings: {min.insync.replicas: 2}
steps:
  - send: a
  - {isolate: 3, after: 1s}
  - {kill: 2, when: {isr: [1, 2]}}
  - {power-loss: 1, when: {isr: [1]}}
  - {start: [1, 2], when: offline}
  - wait: online
expect: {loss: committed, lost: [a]}
