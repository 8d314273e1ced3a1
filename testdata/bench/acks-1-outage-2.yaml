version: 1
seed: 1082379414589
faults: outage
settings: {min.insync.replicas: 2, acks: 1}
workload: {shape: steady, producers: 3, consumers: 0, interval: 3s}
steps:
  - {wait: 46ms, optional: true}
  - {wait: acked, within: 1.5 session, optional: true}
  - {kill: 2, for: 14ms, optional: true}
  - {power-loss: 3, for: 0.3 session, optional: true}
  - {kill: 1, for: 9ms, optional: true}
  - {wait: new-leader, within: 2 session, optional: true}
  - {wait: {mark: isr-expansion-proposed}, optional: true}
  - {stall: leader, from: controller, direction: in, for: 1.5 lag, optional: true}
  - {power-loss: subject, for: 1.617s, optional: true}
  - {slow: subject, from: brokers, delay: 148ms, optional: true}
  - {wait: {mark: registration-refused-as-duplicate}, optional: true}
  - {slow: leader, from: controller, traffic: proposals, delay: 2ms, for: 1.2 lag, optional: true}
  - {cut: subject, from: brokers, optional: true}
  - {wait: 1.2 lag, optional: true}
  - {move-leader: subject, after: 36ms, optional: true}
  - {wait: 1.3 session, optional: true}
