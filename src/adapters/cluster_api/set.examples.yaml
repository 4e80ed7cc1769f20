# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata: {name: workers, namespace: lab}
  spec:
    clusterName: edge
    selector: {matchLabels: {pool: b}}
    template:
      metadata: {labels: {pool: b}}
      spec:
        clusterName: edge
        version: v1.33.4
        bootstrap:
          configRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: workers}
        infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}

rules:
  cluster-api-selector:
    field: spec.selector.matchLabels
    bad: {spec.template.metadata.labels.pool: c}
