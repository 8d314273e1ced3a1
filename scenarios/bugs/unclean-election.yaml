version: 1
name: unclean-election
seed: 81039274138
faults: process
settings: {min.insync.replicas: 2, unclean.leader.election.enable: true}
workload: {shape: steady, consumers: 0, interval: 500ms}
steps:
  - isolate: 2
  - {kill: 1, when: acked}
  - kill: 3
expect: {loss: committed}
