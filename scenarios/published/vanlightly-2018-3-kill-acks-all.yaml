version: 1
about: >-
  Jack Vanlightly, "How to Lose Messages on a Kafka Cluster" (2018), as re-run in
  sarwarbhuiyan/blockade-kafka-failure-examples. Scenario 3: none short.
elr: false
settings: {acks: all}
workload: {shape: steady, producers: 10, interval: 1ms, records: 20000}
steps:
  - {kill: leader, after: 500ms}
  - wait: new-leader
expect: {loss: none}
