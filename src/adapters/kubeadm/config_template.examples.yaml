# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
  kind: KubeadmConfigTemplate
  metadata: {name: edge, namespace: lab}
  spec:
    template: {spec: {format: cloud-config}}

rules:
  kubelet-label:
    field: spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs[node-labels]
    bad: {spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {node-labels: rack=hall1/r4}}
