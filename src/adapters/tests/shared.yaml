# The cluster on which every provider is tried. The two words in capitals become the provider's
# kind_stem, or else Docker and Kubeadm. An object in the provider's own example takes the place of
# the one here that has its kind and its name.
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: edge}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [10.244.0.0/16]}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: DISTRIBUTIONControlPlane, name: edge}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: INFRASTRUCTURECluster, name: edge}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: INFRASTRUCTURECluster
metadata: {name: edge}
spec:
  controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: INFRASTRUCTUREMachineTemplate
metadata: {name: nodes}
spec:
  template: {spec: {}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: DISTRIBUTIONControlPlane
metadata: {name: edge}
spec:
  version: v1.33.4
  replicas: 3
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: INFRASTRUCTUREMachineTemplate, name: nodes}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: DISTRIBUTIONConfigTemplate
metadata: {name: workers}
spec:
  template: {spec: {format: cloud-config}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: workers}
spec:
  clusterName: edge
  replicas: 5
  selector: {matchLabels: {pool: workers}}
  template:
    metadata: {labels: {pool: workers}}
    spec:
      clusterName: edge
      version: v1.33.4
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: DISTRIBUTIONConfigTemplate, name: workers}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: INFRASTRUCTUREMachineTemplate, name: nodes}
