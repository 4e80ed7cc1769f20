apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: small}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerClusterTemplate, name: small}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: small}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerClusterTemplate
metadata: {name: small}
spec:
  template: {spec: {}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: small}
spec:
  template: {spec: {kubeadmConfigSpec: {format: cloud-config}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: spares}
spec:
  clusterName: edge
  replicas: 2
  selector: {matchLabels: {pool: spares}}
  template:
    metadata: {labels: {pool: spares}}
    spec:
      clusterName: edge
      version: v1.33.4
      bootstrap: {dataSecretName: spares}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: nodes}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: batch}
spec:
  clusterName: edge
  replicas: 4
  template:
    spec:
      clusterName: edge
      version: v1.33.4
      bootstrap: {dataSecretName: batch}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachinePool, name: batch}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: DockerMachinePool
metadata: {name: batch}
spec:
  template: {}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: workers}
spec:
  clusterName: edge
  selector: {matchLabels: {pool: workers}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: single}
spec:
  clusterName: edge
  bootstrap: {dataSecretName: single}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachine, name: single}
