version: 1
about: With unclean election off the partition stays offline, until an operator forces one and gives up a committed record.
steps:
  - stop: [2, 3]
  - wait: {isr: [1]}
  - {send: a, after: 3s, expect: ok}
  - kill: 1
  - {start: 2, when: offline}
  - {wait: offline, after: 6 session, expect: {leader: none}}
  - elect
  - wait: {leader: 2}
expect: {loss: committed, lost: [a]}
