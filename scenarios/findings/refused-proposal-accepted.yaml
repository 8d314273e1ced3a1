version: 1
about: >-
  A leader drops a proposal that the controller refuses as ineligible, and commits without that replica.
  An earlier copy of the proposal then arrives, and the controller adds the replica to the ISR.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - {cut: 3, from: brokers, after: 1s}
  - {send: b, expect: ok}
  # Broker 3 has lagged out. Now it is fenced too, and the leader does not hear of that.
  - {cut: 1, from: controller, traffic: metadata, when: {isr: [1, 2]}, after: 3s}
  - {cut: 3, from: controller, traffic: heartbeats}
  # It catches up. The proposal to add it is stranded, and the second copy is refused.
  - {strand: 1, from: controller, traffic: proposals, after: 1.5 session}
  - cure: oldest
  - {cut: 3, from: brokers, after: 10s}
  # The leader hears of the fencing, and commits without broker 3.
  - {cure: oldest, after: 3s}
  - {send: c, after: 5s, expect: ok}
  # Broker 3 is unfenced, and then the first copy arrives.
  - cure: oldest
  - {cure: oldest, after: 10s}
  - {move-leader: 3, when: isr-full, within: 10s, optional: true}
  - wait: 5s
expect: {loss: committed, lost: [c]}
