version: 1
about: >-
  Kafka applies a partition record whose epoch equals the one it has. The late echo of a shrink then makes
  the leader forget a pending expansion, so it commits without a replica that the controller adds to the ISR.
bug: equal-epoch-reapplied
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  # Broker 3 lags out. The leader learns that from the response, and the metadata record is held up.
  - {stall: 1, from: controller, traffic: metadata, until: {mark: isr-expansion-proposed}, for: 1s}
  - {cut: 3, from: brokers}
  - {send: b, expect: ok}
  # Broker 3 catches up, and the proposal to add it is held up as well.
  - {stall: 1, from: controller, traffic: proposals, after: 1s, until: {mark: isr-change-superseded}, for: 5s}
  - cure: 3
  - {cut: 3, from: brokers, when: {mark: isr-expansion-proposed}}
  # The echo arrives and the proposal is forgotten. Later news is held up again.
  - {stall: 1, from: controller, traffic: metadata, when: {mark: isr-change-superseded}}
  # For one lag limit the watermark still waits for 3, as a follower that was caught up.
  - {send: c, after: 1.2 lag, expect: ok}
  - {move-leader: 3, when: {isr: [1, 2, 3]}}
  - wait: {leader: 3}
expect: {loss: committed, lost: [c]}
