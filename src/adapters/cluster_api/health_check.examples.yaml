# Shown by `nodegate rules NAME`, and run by the tests. See "Adding a rule" in docs/architecture.md.
base:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineHealthCheck
  metadata: {name: workers, namespace: lab}
  spec:
    clusterName: edge
    selector: {matchLabels: {pool: a}}
    nodeStartupTimeout: 45m

rules:
  health-check:
    field: spec.nodeStartupTimeout
    bad: {spec.nodeStartupTimeout: 10s}
  health-check-selector:
    field: spec.selector.matchLabels[cluster.x-k8s.io/cluster-name]
    bad: {spec.selector.matchLabels: {cluster.x-k8s.io/cluster-name: core}}
    good: {spec.selector.matchLabels: {cluster.x-k8s.io/cluster-name: edge}}
  health-check-condition:
    field: spec.unhealthyConditions[0].status
    bad: {spec.unhealthyConditions: [{type: Ready, status: "True", timeout: 5m}]}
    good: {spec.unhealthyConditions: [{type: Ready, status: "False", timeout: 5m}]}
  health-check-ineffective:
    field: spec.maxUnhealthy
    during: check
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: pool-a, namespace: lab},
         spec: {clusterName: edge, replicas: 2, selector: {}, template: {metadata: {labels: {pool: a}}, spec: {clusterName: edge, version: v1.33.4, bootstrap: {dataSecretName: boot}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}}
    bad: {spec.maxUnhealthy: 40%}
    good: {spec.maxUnhealthy: 50%}
  health-check-hasty:
    field: spec.nodeStartupTimeout
    with:
      - {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: pool-a, namespace: lab},
         spec: {clusterName: edge, replicas: 2, selector: {}, template: {metadata: {labels: {pool: a}}, spec: {clusterName: edge, version: v1.33.4, bootstrap: {dataSecretName: boot}, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: Metal3MachineTemplate, name: nodes}}}}}
    bad: {spec.nodeStartupTimeout: 10m}
