# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: ipam.metal3.io/v1alpha1
  kind: IPPool
  metadata: {name: nodes, namespace: lab}
  spec:
    namePrefix: nodes
    prefix: 24
    gateway: 192.0.2.1
    pools: [{start: 192.0.2.100, end: 192.0.2.149}]

rules:
  pool-range:
    field: spec.pools[0].start
    bad: {spec.pools: [{start: 192.0.2.149, end: 192.0.2.100}]}
  pool-reservation:
    field: spec.preAllocations[worker-1]
    old: {}
    bad: {spec.preAllocations: {worker-1: 192.0.2.50}}
    good: {spec.preAllocations: {worker-1: 192.0.2.110}}
  pool-name-prefix:
    field: spec.namePrefix
    old: {}
    bad: {spec.namePrefix: workers}
  pool-conflict:
    field: spec.pools[1]
    bad: {spec.pools: [{start: 192.0.2.100, end: 192.0.2.149}, {start: 192.0.2.140, end: 192.0.2.199}]}
    good: {spec.pools: [{start: 192.0.2.100, end: 192.0.2.149}, {start: 192.0.2.150, end: 192.0.2.199}]}
  pool-special-address:
    field: spec.pools[0]
    bad: {spec.pools: [subnet: 192.0.2.0/24]}
