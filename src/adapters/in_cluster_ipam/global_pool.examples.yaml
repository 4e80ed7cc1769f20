# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: GlobalInClusterIPPool
  metadata: {name: nodes}
  spec:
    addresses: [192.0.2.100-192.0.2.149]
    prefix: 24
    gateway: 192.0.2.1

rules:
  pool-prefix:
    field: spec.prefix
    bad: {spec.prefix: 64}
