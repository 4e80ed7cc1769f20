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
  kubelet-unread:
    field: spec.template.spec.initConfiguration.nodeRegistration
    bad: {spec.template.spec.initConfiguration.nodeRegistration.kubeletExtraArgs: {max-pods: "200"}}
    good: {spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs: {max-pods: "200"}}
  kubeadm-worker:
    field: spec.template.spec.joinConfiguration.controlPlane
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: edge, namespace: lab},
         spec: {clusterName: edge, selector: {}, template: {spec: {clusterName: edge, version: v1.33.4,
           bootstrap: {configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: edge}},
           infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}}
    bad: {spec.template.spec.joinConfiguration.controlPlane.localAPIEndpoint.bindPort: 6443}
