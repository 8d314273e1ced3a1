version: 1
name: fenced-replica-joins-isr
seed: 917759868798
faults: disk
bug: fenced-replica-joins-isr
elr: false
rf: 2
steps:
  - send: x
  - {slow: 1, traffic: heartbeats, delay: 1.7 session, after: 1s}
  - {stall: 2, traffic: proposals, when: {mark: isr-expansion-proposed}, for: 1.4 session}
  - wipe: 1
  - {pause: controller, after: 1.5 session, for: 3.5 session}
  - isolate: 2
expect: {loss: committed}
