version: 1
about: >-
  A leader that is deposed and re-elected, and hears of both at once, keeps the offsets that its followers had
  before. One of them has truncated since, so the leader commits a record that this ISR member lacks.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  # Brokers 1 and 3 store x. It waits for broker 2.
  - {cut: 2, from: 1, after: 1s}
  - {send: x, async: true, after: 1s}
  - {cut: 3, from: 1, after: 2s}
  # Broker 1 hears nothing while broker 2 leads, and broker 3 drops x to match it.
  - {cut: 1, from: controller, traffic: metadata}
  - move-leader: 2
  - {move-leader: 1, when: {leader: 2}, after: 6s}
  - {cure: 1, when: {leader: 1}, after: 1s}
  # Broker 2 copies x, and broker 1 still counts broker 3's copy.
  - {cure: 2, after: 3s}
  - {move-leader: 3, after: 8s}
  - wait: {leader: 3}
expect: {loss: committed, lost: [x]}
