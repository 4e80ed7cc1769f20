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
  pool:
    field: spec.pools[0].start
    bad: {spec.pools: [{start: 192.0.2.149, end: 192.0.2.100}]}
  pool-conflict:
    field: spec.pools[0]
    bad: {spec.pools: [subnet: 192.0.2.0/24]}
