version: 1
about: >-
  Jack Vanlightly, "How to Lose Messages on a Kafka Cluster" (2018), as re-run in
  sarwarbhuiyan/blockade-kafka-failure-examples. Scenario 5: none short.
elr: false
settings: {acks: all}
workload: {shape: steady, producers: 1, interval: 200ms}
steps:
  - {isolate: leader, after: 2s}
  - {wait: new-leader, after: 10s}
expect: {loss: none}
