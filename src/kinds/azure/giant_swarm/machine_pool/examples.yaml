# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachinePool
  metadata:
    name: np001
    namespace: lab
    labels:
      azure-operator.giantswarm.io/version: 7.0.0
      giantswarm.io/cluster: c7x2k
      giantswarm.io/organization: acme
  spec:
    clusterName: c7x2k
    failureDomains: ["1"]
    template:
      spec:
        clusterName: c7x2k
        bootstrap: {dataSecretName: np001}
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: np001}

rules:
  azure-pool-owner:
    field: metadata.labels[giantswarm.io/organization]
    bad: {metadata.labels: {giantswarm.io/organization: null}}
  azure-pool-reference:
    field: spec.template.spec.infrastructureRef
    bad: {spec.template.spec.infrastructureRef.kind: AzureMachineTemplate}
  azure-pool-autoscaler-bounds:
    field: metadata.annotations[cluster.k8s.io/cluster-api-autoscaler-node-group-max-size]
    bad: {metadata.annotations: {cluster.k8s.io/cluster-api-autoscaler-node-group-max-size: 2O}}
    good: {metadata.annotations: {cluster.k8s.io/cluster-api-autoscaler-node-group-max-size: "20"}}
  azure-pool-immutable:
    field: spec.failureDomains
    old: {}
    bad: {spec.failureDomains: ["1", "2"]}
    good: {spec.replicas: 5}
