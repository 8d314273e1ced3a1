version: 1
about: >-
  A restarted broker fetches before it has registered, and is proposed for the ISR with no broker epoch.
  The controller accepts that even after the broker has lost power, and with it what it had fetched.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - {cut: 3, from: brokers, after: 1s}
  - {send: b, expect: ok}
  # Broker 3 has lagged out. It restarts and cannot register, and the leader hears of neither.
  - {cut: controller, from: 1, traffic: metadata, when: {isr: [1, 2]}, after: 3s}
  - {stop: 3, for: 12s}
  - {cut: 3, from: controller, traffic: heartbeats, after: 10s}
  # It copies b, and the proposal to add it is held up.
  - {stall: controller, from: 1, traffic: proposals}
  - {cure: oldest, after: 40s}
  - {cut: 1, from: 3, after: 15s}
  # It loses b and registers, and then the proposal arrives.
  - power-loss: 3
  - {cure: 3, after: 1s}
  - {cure: controller, after: 1m}
  - {move-leader: 3, when: isr-full, within: 10s, optional: true}
  - wait: 5s
expect: {loss: committed, lost: [b]}
