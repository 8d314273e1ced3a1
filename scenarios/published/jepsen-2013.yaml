version: 1
about: >-
  Kyle Kingsbury, "Jepsen: Kafka" (2013). The leader is left alone in the ISR and goes on acknowledging
  acks=all; it is then lost, and a lagging follower is elected. Published: 520 of 987 acknowledged writes lost.
elr: false
settings: {unclean.leader.election.enable: true}
workload: {shape: steady, producers: 1, interval: 1s}
steps:
  - {cut: 1, from: brokers}
  - wait: {isr: [1]}
  - {cut: 1, from: controller, after: 10s}
  - wait: new-leader
expect: {loss: committed}
