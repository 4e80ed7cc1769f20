# Three Hetzner servers, made by machine-controller.
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  name: workers
spec:
  replicas: 3
  selector:
    matchLabels: {pool: workers}
  template:
    metadata:
      labels: {pool: workers}
    spec:
      versions:
        kubelet: 1.33.2
      providerSpec:
        value:
          cloudProvider: hetzner
          cloudProviderSpec:
            serverType: cx33
            location: fsn1
          operatingSystem: ubuntu
