# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlaneTemplate
  metadata: {name: edge, namespace: lab}
  spec:
    template: {spec: {kubeadmConfigSpec: {}}}

rules:
  file-content:
    field: spec.template.spec.kubeadmConfigSpec.files[0].contentFrom
    bad: {spec.template.spec.kubeadmConfigSpec.files: [{path: /etc/motd, content: hello, contentFrom: {secret: {name: team, key: motd}}}]}
    good: {spec.template.spec.kubeadmConfigSpec.files: [{path: /etc/motd, content: hello}]}
