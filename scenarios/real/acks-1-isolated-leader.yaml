version: 1
about: A leader that is cut off goes on acknowledging acks=1 writes, and truncates them when it returns.
settings: {acks: 1, min.insync.replicas: 2}
steps:
  - send: a
  - {isolate: 1, after: 1s}
  - {send: b, async: true}
  - wait: new-leader
expect: {loss: tail, lost: [b], kept: [a]}
