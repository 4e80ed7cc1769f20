apiVersion: ipam.cluster.x-k8s.io/v1alpha2
kind: InClusterIPPool
metadata: {name: nodes}
spec:
  addresses: [192.0.2.100-192.0.2.149]
  prefix: 24
  gateway: 192.0.2.1
---
apiVersion: ipam.cluster.x-k8s.io/v1alpha2
kind: GlobalInClusterIPPool
metadata: {name: storage}
spec:
  addresses: [198.51.100.100-198.51.100.149]
  prefix: 24
  gateway: 198.51.100.1
