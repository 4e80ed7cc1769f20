apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata: {name: edge}
spec:
  region: eu-west-1
  controlPlaneEndpoint: {host: api.example.test, port: 6443}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: nodes}
spec:
  template:
    spec:
      instanceType: m6i.large
      imageLookupBaseOS: ubuntu-24.04
