apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KThreesControlPlane
metadata: {name: edge}
spec:
  version: v1.33.4+k3s1
  replicas: 3
  kthreesConfigSpec:
    serverConfig: {disableComponents: [traefik]}
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: DockerMachineTemplate, name: nodes}
