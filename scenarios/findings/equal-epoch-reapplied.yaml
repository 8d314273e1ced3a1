version: 1
about: >-
  Kafka applies a partition record whose epoch equals the one it has. The late echo of a shrink then makes
  the leader forget a pending expansion, so it commits without a replica that the controller adds to the ISR.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  # Broker 3 lags out. The leader learns that from the response, while the metadata record is held up.
  - {cut: controller, from: 1, traffic: metadata, after: 1s}
  - {cut: 3, from: brokers}
  - {send: b, expect: ok}
  # Broker 3 catches up, and the proposal to add it is held up as well.
  - {stall: 1, from: controller, traffic: proposals, when: {isr: [1, 2]}, after: 2s}
  - cure: 3
  - {cut: 3, from: brokers, after: 8s}
  # The echo of the shrink arrives, and the proposal is forgotten. Later news is held up again.
  - {cure: controller, after: 1s}
  - {cut: controller, from: 1, traffic: metadata, after: 8s}
  - cure: 1
  # For one lag limit the watermark still waits for broker 3, as a follower that was caught up.
  - {send: c, when: {isr: [1, 2, 3]}, after: 1.2 lag, expect: ok}
  - {move-leader: 3, when: isr-full, within: 10s, optional: true}
  - wait: 5s
expect: {loss: committed, lost: [c]}
