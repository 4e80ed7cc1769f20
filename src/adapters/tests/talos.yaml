apiVersion: controlplane.cluster.x-k8s.io/v1alpha3
kind: TalosControlPlane
metadata: {name: edge}
spec:
  version: v1.33.4
  replicas: 3
  infrastructureTemplate: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerMachineTemplate, name: nodes}
  controlPlaneConfig:
    controlplane: {generateType: controlplane, talosVersion: v1.11}
