# Needs kinds.machineController and controllers.machineController switched on in the chart.
apiVersion: nodegate.io/v1alpha1
kind: MachineController
metadata:
  name: machine-controller
spec:
  kubeconfigSecretRef: {name: machinecontroller-kubeconfig}
  credentialsSecretRef: {name: cloud-credentials}
  caBundleConfigMapRef: {name: ca-bundle}
  waitForAPIServer: {host: "api.example.test:6443"}
