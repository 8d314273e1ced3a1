version: 1
about: >-
  Jack Vanlightly, "How to Lose Messages on a Kafka Cluster" (2018), as re-run in
  sarwarbhuiyan/blockade-kafka-failure-examples. Scenario 6, where ZooKeeper is the controller: 38,209 records short.
elr: false
settings: {acks: 1}
workload: {shape: steady, producers: 1, interval: 200ms}
steps:
  - {cut: leader, from: controller, after: 2s}
  - {wait: new-leader, after: 10s}
expect: {loss: tail}
