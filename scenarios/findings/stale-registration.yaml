version: 1
about: >-
  The registration of a broker's earlier process arrives late, while the present one is fenced, and replaces it.
  The present one's heartbeats are refused from then on, and it never registers again. No record is lost.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  - stop: 3
  # The first registration of its second process is stranded, and the retry is accepted.
  - {strand: 3, from: controller, traffic: heartbeats, when: {isr: [1, 2]}, after: 2 session}
  - cure: oldest
  # Its third process registers too, and is then fenced.
  - {stop: 3, when: isr-full, after: 1s, for: 1s}
  - wait: {isr: [1, 2]}
  - {pause: 3, when: isr-full, after: 1s}
  - {cure: oldest, when: {isr: [1, 2]}, after: 2s}
  - {cure: oldest, after: 2s}
expect: {loss: none, anomaly: no-recovery}
