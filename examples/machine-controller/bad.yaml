apiVersion: nodegate.io/v1alpha1
kind: MachineController
metadata:
  name: machine-controller
spec:
  kubeconfigSecretRef: {name: machinecontroller-kubeconfig}
  # This release needs clusterDNS.
  version: v1.59.0
  # The tag comes from version.
  imageRepository: registry.example.test/machine-controller:v1.59.0
  # A host, not a URL.
  waitForAPIServer: {host: "https://api.example.test:6443"}
