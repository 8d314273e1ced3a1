version: 1
about: >-
  KAFKA-20554 (2026). No broker crashes: preferred elections alone lose acks=1 records that were
  above the high watermark.
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, producers: 10, interval: 1ms, records: 20000}
steps:
  - {move-leader: 2, after: 300ms}
  - {move-leader: 3, after: 300ms}
  - {move-leader: 1, after: 300ms}
  - {wait: {leader: 1}, after: 300ms}
expect: {loss: tail}
