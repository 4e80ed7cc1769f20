apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlane
metadata: {name: edge}
spec:
  version: v1.33.4+rke2r1
  replicas: 3
  rolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  serverConfig: {cni: calico}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: nodes}
