version: 1
name: ack-after-isr-shrink
seed: 925915918127
faults: process
bug: ack-after-isr-shrink
rf: 2
settings: {min.insync.replicas: 2}
steps:
  - isolate: 2
  - send: x
  - kill: 1
expect: {loss: committed}
