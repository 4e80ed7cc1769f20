apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  name: workers
spec:
  selector:
    matchLabels: {pool: workers}
  strategy:
    rollingUpdate:
      maxSurge: 0 # maxUnavailable is 0 by default, so no machine could be replaced
  template:
    metadata:
      labels: {pool: worker} # not what the selector asks for
    spec:
      versions:
        kubelet: 1.33.2
      providerSpec:
        value:
          cloudProvider: hetzner
          serverType: cx33 # belongs under cloudProviderSpec
          operatingSystem: ubuntu
