# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: ipam.cluster.x-k8s.io/v1alpha2
  kind: InClusterIPPool
  metadata: {name: nodes, namespace: lab}
  spec:
    addresses: [192.0.2.100-192.0.2.149]
    prefix: 24
    gateway: 192.0.2.1

rules:
  pool-gateway:
    field: spec.gateway
    bad: {spec.gateway: "2001:db8::1"}
  pool-subnet:
    field: spec.gateway
    bad: {spec.gateway: 198.51.100.1}
  pool-small:
    field: spec.addresses
    bad: {spec.excludedAddresses: [192.0.2.0/24]}
    good: {spec.excludedAddresses: [192.0.2.120]}
