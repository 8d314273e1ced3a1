version: 1
name: diverging-fetch-counts
seed: 902973582188
faults: process
bug: diverging-fetch-counts
settings: {min.insync.replicas: 2}
steps:
  - {isolate: 3, until: new-leader}
  - {send: x, async: true}
  - {isolate: 2, after: 1s, for: 1s}
  - move-leader: 3
  - {isolate: 3, when: {mark: isr-member-lacks-commit}, for: 0.5 session}
  - move-leader: 2
expect: {loss: committed}
