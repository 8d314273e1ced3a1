version: 1
about: Without ELR, the last member of the ISR loses power and is elected again, and the others truncate to its log.
elr: false
settings: {min.insync.replicas: 2}
steps:
  - send: a
  - {isolate: 3, after: 1s}
  - {isolate: 2, when: {isr: [1, 2]}}
  - {power-loss: 1, when: {isr: [1]}, until: offline}
  - wait: offline
  - {wait: online, within: 2 session}
expect: {loss: committed, lost: [a]}
