version: 1
name: truncate-to-hw
seed: 150121963412
faults: process
bug: truncate-to-hw
settings: {min.insync.replicas: 2}
steps:
  - send: x
  - move-leader: 2
  - move-leader: 1
  - kill: 1
expect: {loss: committed}
