# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlaneTemplate
  metadata: {name: edge, namespace: lab}
  spec:
    template: {spec: {kubeadmConfigSpec: {}}}

rules:
  kubelet-label:
    field: spec.template.spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs[node-labels]
    bad: {spec.template.spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {node-labels: rack=hall1/r4}}
