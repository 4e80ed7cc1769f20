apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxCluster
metadata: {name: edge}
spec:
  controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
  ipv4Config: {addresses: [192.0.2.100-192.0.2.149], prefix: 24, gateway: 192.0.2.1}
  dnsServers: [192.0.2.2]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2
kind: ProxmoxMachineTemplate
metadata: {name: nodes}
spec:
  template:
    spec:
      templateSelector: {matchTags: [ubuntu-24.04, v1.33.4]}
      network:
        networkDevices:
          - {name: net0, bridge: vmbr0}
