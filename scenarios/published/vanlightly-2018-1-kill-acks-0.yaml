version: 1
about: >-
  Jack Vanlightly, "How to Lose Messages on a Kafka Cluster" (2018), as re-run in
  sarwarbhuiyan/blockade-kafka-failure-examples. Scenario 1: 21 records short.
elr: false
settings: {acks: 0}
workload: {shape: steady, producers: 10, interval: 1ms, records: 20000}
steps:
  - {kill: leader, after: 500ms}
  - wait: new-leader
expect: {loss: tail}
