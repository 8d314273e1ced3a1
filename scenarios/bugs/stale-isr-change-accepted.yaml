version: 1
name: stale-isr-change-accepted
seed: 915720722687
faults: process
bug: stale-isr-change-accepted
rf: 2
workload: {shape: steady, producers: 2, consumers: 0, interval: 500ms}
steps:
  - {isolate: 2, until: isr-shrunk, for: 1s}
  - {wait: {mark: isr-shrink-proposed}, within: 2.5 session, optional: true}
  - isolate: 1
  - {wait: isr-grown, after: 1s, within: 1.7 lag, optional: true}
  - wait: 1.3 session
expect: {loss: committed}
