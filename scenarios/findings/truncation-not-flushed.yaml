version: 1
about: >-
  A power loss undoes a truncation that was never flushed, and the broker records a newer leader epoch over the
  record that came back. No later fetch sees that its log differs, so it rejoins the ISR without a committed record.
# Only the simulator can take this power loss: that of real brokers never undoes a truncation.
settings: {min.insync.replicas: 2}
steps:
  - {send: a, expect: ok}
  # Only broker 1 stores x, for long enough that it reaches the disk.
  - {isolate: 1, after: 1s}
  - {cut: [2, 3], from: clients}
  - {send: x, expect: info}
  - cure: oldest
  - cure: oldest
  # Broker 1 drops x, leads again, and commits y in its place.
  - {move-leader: 1, when: isr-full, after: 1s}
  - {send: y, when: {leader: 1}, after: 1s, expect: ok}
  # It is back before it is fenced, with x for y, and takes itself for the leader.
  - {power-loss: 1, untruncate: true, for: 1ms, after: 1s}
  - wait: new-leader
  - {move-leader: 1, when: isr-full, after: 1s}
  - wait: 5s
expect: {loss: committed, lost: [y]}
