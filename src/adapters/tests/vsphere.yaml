apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereCluster
metadata: {name: edge}
spec:
  server: vcenter.example.test
  controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata: {name: nodes}
spec:
  template:
    spec:
      template: ubuntu-2404-kube-v1.33.4
      network:
        devices:
          - {networkName: nodes, dhcp4: true}
